#include "admin/backups/backup_runner.h"

#include <unistd.h>

#include "config/backup_schedule.h"
#include "os/clock.h"

enum {
	/* Cancelled tasks that may hang at once, each in a directory of its own. */
	MAX_HUNG_TASKS = 8,
	ASK_STORE_EVERY_MS = 500,
	STOP_WAIT_MS = 1000,
	STOP_POLL_US = 5000,
};

/*
 * Sends wait below limits.disk_free_bytes plus twice what is uncommitted, and the trash gives way
 * below twice that limit. A backup must cause neither.
 */
static uint64_t keep_free_bytes(const struct backup_runner *runner)
{
	const struct settings *settings = runner->admin->settings;

	return 2 *
	       (uint64_t)(settings->limits_disk_free_bytes + settings->memory_uncommitted_bytes);
}

static void cancel_task(struct backup_runner *runner)
{
	if (!runner->task)
		return;
	directory_task_cancel(runner->task);
	array_push(&runner->cancelled, runner->task);
	runner->task = NULL;
}

static void free_ended_tasks(struct backup_runner *runner)
{
	size_t count = 0;

	array_each(task, &runner->cancelled)
		if (directory_task_has_ended(*task))
			directory_task_free(*task);
		else
			runner->cancelled.items[count++] = *task;
	runner->cancelled.count = count;
}

/* Call once the result has its failure, if any. */
static void end_run(struct backup_runner *runner)
{
	if (runner->step == RUNNER_SURVEYING)
		runner->result.directory_fault = runner->result.failure;
	if (runner->result.is_replaced && !runner->result.directory_fault.code)
		status_set(&runner->result.directory_fault, STATUS_SYSTEM,
			   "The earlier backups are gone, since %s is another directory now; mount "
			   "its disk again, or copy them back. If that is intended, clear "
			   "backup.directory and set it again.",
			   runner->request.directory.text);
	cancel_task(runner);
	runner->step = RUNNER_ENDED;
}

static void start_task(struct backup_runner *runner, const struct new_backup *backup)
{
	const struct run_request *request = &runner->request;

	runner->task = directory_task_start(
		&(struct directory_task_spec){.path = request->directory.text,
					      .series = request->series,
					      .may_create = request->may_create,
					      .backup = backup,
					      .wake_fd = runner->wake_fd},
		&runner->result.failure);
	if (!runner->task)
		end_run(runner);
}

static void on_copy(struct request *request, const struct status *refusal)
{
	struct backup_runner *runner = CONTAINER_OF(request, struct backup_runner, copy.request);

	if (!refusal) {
		runner->step = RUNNER_WRITING;
		runner->result.bytes = runner->copy.bytes;
		start_task(runner, &(struct new_backup){
					   .fd = runner->copy.fd,
					   .bytes = runner->copy.bytes,
					   .taken_ms = runner->result.taken_ms,
					   .keep_free_bytes = runner->copy.keep_free_bytes,
					   .keep = (size_t)runner->admin->settings->backup_keep,
					   .check = runner->check});
		return;
	}
	if (refusal->code == STATUS_BUSY) {
		runner->step = RUNNER_AWAITING_STORE;
		runner->ask_store_at_ms = admin_steady_ms(runner->admin) + ASK_STORE_EVERY_MS;
		return;
	}
	runner->result.failure = *refusal;
	if (refusal->code == STATUS_DISK_FULL)
		backup_fail_for_space(runner->copy.keep_free_bytes, &runner->result.failure);
	end_run(runner);
}

static void ask_store(struct backup_runner *runner)
{
	struct store_port *store = runner->admin->broker->journal.store;

	runner->step = RUNNER_COPYING;
	runner->result.taken_ms = admin_now_ms(runner->admin);
	runner->copy = (struct store_backup){.request.done = on_copy,
					     .keep_free_bytes = keep_free_bytes(runner)};
	store->back_up(store, &runner->copy);
}

/*
 * Neither sign is enough alone: people move backups out of a directory, and some file systems
 * change a directory's identity whenever they are mounted.
 */
static bool is_replaced(const struct backup_directory *directory, struct known_directory known)
{
	array_each(backup, &directory->kept)
		if (backup->taken_ms == known.newest_ms)
			return false;
	return known.identity && directory->identity != known.identity;
}

static void collect_task(struct backup_runner *runner)
{
	struct backup_directory *directory = &runner->task->directory;
	struct run_result *result = &runner->result;

	result->failure = directory->failure;
	result->directory_fault = directory->pruning_failure;
	if (!result->failure.code) {
		if (runner->step == RUNNER_SURVEYING)
			result->is_replaced = is_replaced(directory, runner->request.known);
		result->identity = directory->identity;
		array_free(&result->kept);
		result->has_listed = true;
		result->kept = directory->kept;
		result->kept.count = MIN(result->kept.count, (size_t)MAX_KEPT_BACKUPS);
		directory->kept = (kept_backups){0};
	}
	directory_task_free(runner->task);
	runner->task = NULL;
	if (runner->step == RUNNER_SURVEYING && runner->request.takes_backup &&
	    !result->failure.code)
		ask_store(runner);
	else
		end_run(runner);
}

static bool is_stalled(const struct backup_runner *runner, const struct directory_task *task)
{
	return admin_steady_ms(runner->admin) - task->directory.answered_ms >=
	       runner->admin->settings->backup_stall_ms;
}

static void fail_as_stalled(struct backup_runner *runner, const struct directory_task *task)
{
	status_set(&runner->result.failure, STATUS_UNAVAILABLE,
		   "The directory %s does not answer; check its disk or its server, or raise "
		   "backup.stall_ms.",
		   task->directory.path.text);
	end_run(runner);
}

/* A cancelled task that a new one has to wait for, or NULL. */
static const struct directory_task *find_obstacle(const struct backup_runner *runner)
{
	array_each(task, &runner->cancelled)
		if (runner->cancelled.count >= MAX_HUNG_TASKS ||
		    strcmp((*task)->directory.path.text, runner->request.directory.text) == 0)
			return *task;
	return NULL;
}

bool backup_fail_for_no_directory(struct status *status)
{
	return status_fail(status, STATUS_INVALID,
			   "Backups have nowhere to go; set backup.directory, for example to "
			   "/var/backups/penstock.");
}

static void begin_survey(struct backup_runner *runner)
{
	const struct directory_task *obstacle = find_obstacle(runner);

	if (!*runner->request.directory.text) {
		backup_fail_for_no_directory(&runner->result.failure);
		end_run(runner);
	} else if (*runner->admin->settings->backup_directory == '~') {
		status_set(&runner->result.failure, STATUS_INVALID,
			   "The broker does not expand the ~ in backup.directory; give the whole "
			   "path.");
		end_run(runner);
	} else if (!obstacle) {
		start_task(runner, NULL);
	} else if (is_stalled(runner, obstacle)) {
		fail_as_stalled(runner, obstacle);
	}
}

/* A task that hangs cannot see that producers need the space which its copy takes. */
static void watch_task(struct backup_runner *runner)
{
	uint64_t free_bytes = runner->admin->broker->journal.store->space.free_bytes;
	uint64_t least_bytes = runner->copy.keep_free_bytes;

	if (directory_task_has_ended(runner->task)) {
		collect_task(runner);
	} else if (is_stalled(runner, runner->task)) {
		fail_as_stalled(runner, runner->task);
	} else if (runner->step == RUNNER_WRITING && free_bytes < least_bytes) {
		backup_fail_for_space(least_bytes, &runner->result.failure);
		end_run(runner);
	}
}

void backup_runner_start(struct backup_runner *runner, const struct run_request *request)
{
	assert(runner->step == RUNNER_IDLE);
	buffer_add(&runner->series, request->series);
	runner->request = *request;
	runner->request.series = buffer_slice(&runner->series);
	runner->step = RUNNER_SURVEYING;
	begin_survey(runner);
}

void backup_runner_advance(struct backup_runner *runner)
{
	free_ended_tasks(runner);
	if (runner->task)
		watch_task(runner);
	else if (runner->step == RUNNER_SURVEYING)
		begin_survey(runner);
	else if (runner->step == RUNNER_AWAITING_STORE &&
		 admin_steady_ms(runner->admin) >= runner->ask_store_at_ms)
		ask_store(runner);
}

void backup_runner_reset(struct backup_runner *runner)
{
	if (runner->step == RUNNER_IDLE)
		return;
	request_abandon(&runner->copy.request);
	cancel_task(runner);
	array_free(&runner->result.kept);
	buffer_free(&runner->series);
	runner->result = (struct run_result){0};
	runner->step = RUNNER_IDLE;
}

void backup_runner_free(struct backup_runner *runner)
{
	int64_t until_ms = clock_steady_ms() + STOP_WAIT_MS;

	backup_runner_reset(runner);
	for (; runner->cancelled.count && clock_steady_ms() < until_ms; free_ended_tasks(runner))
		usleep(STOP_POLL_US);
	array_free(&runner->cancelled);
}
