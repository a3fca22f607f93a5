#include "admin/backups/directory_task.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "os/clock.h"
#include "os/worker.h"

/* Freeing the blocks of a large file takes time, which closing it would spend on the loop. */
static void discard_copy(void *context, struct list *unused)
{
	const struct directory_task *task = context;

	(void)unused;
	(void)!ftruncate(task->backup.fd, 0);
}

static void work(void *context, struct list *unused)
{
	struct directory_task *task = context;

	if (task->backup.fd < 0) {
		backup_directory_survey(&task->directory);
		return;
	}
	backup_directory_add(&task->directory, &task->backup);
	discard_copy(task, unused);
}

static struct worker *start_thread(struct directory_task *task, void (*run)(void *, struct list *),
				   struct link *item, struct status *status)
{
	struct worker_spec spec = {
		.name = "backups", .wake_fd = task->wake_fd, .work = run, .context = task};
	struct worker *worker = worker_start(&spec, status);

	if (worker)
		worker_submit(worker, item);
	return worker;
}

struct directory_task *directory_task_start(const struct directory_task_spec *spec,
					    struct status *status)
{
	struct directory_task *task = NEW(struct directory_task);
	struct backup_directory *directory = &task->directory;

	snprintf(directory->path.text, sizeof(directory->path.text), "%s", spec->path);
	directory->series = slice_to_string(spec->series);
	directory->may_create = spec->may_create;
	directory->answered_ms = clock_steady_ms();
	task->backup = spec->backup ? *spec->backup : (struct new_backup){.fd = -1};
	/* The task may outlive the loop's descriptor. Without one, it is only noticed later. */
	task->wake_fd = fcntl(spec->wake_fd, F_DUPFD_CLOEXEC, 0);
	task->worker = start_thread(task, work, &task->item, status);
	if (task->worker)
		return task;
	directory_task_free(task);
	return NULL;
}

static bool is_idle(const struct worker *worker)
{
	return !worker || worker_busy_since_ms(worker) == INT64_MAX;
}

bool directory_task_has_ended(const struct directory_task *task)
{
	return is_idle(task->worker) && is_idle(task->discarder);
}

void directory_task_cancel(struct directory_task *task)
{
	struct status unused;

	task->directory.cancelled = true;
	if (task->backup.fd >= 0)
		task->discarder = start_thread(task, discard_copy, &task->discarder_item, &unused);
}

void directory_task_free(struct directory_task *task)
{
	struct list done;

	list_init(&done);
	worker_stop(task->worker, &done);
	worker_stop(task->discarder, &done);
	if (task->backup.fd >= 0)
		close(task->backup.fd);
	if (task->wake_fd >= 0)
		close(task->wake_fd);
	free(task->directory.series);
	array_free(&task->directory.kept);
	free(task);
}
