#include "admin/backups/backups.h"

#include <inttypes.h>
#include <stdio.h>

#include "admin/backups/backup_runner.h"
#include "auth/crypto/random.h"
#include "config/backup_schedule.h"
#include "format/timestamp.h"
#include "os/clock.h"

enum {
	RECORD_ID = 1,
	SERIES_CHARACTERS = 8,
	REVIEW_EVERY_MS = 1000,
	SURVEY_EVERY_MS = 60 * 1000,
	/* The delay before a failed backup is tried again doubles each time. */
	FIRST_RETRY_MS = 5 * 60 * 1000,
	MAX_DOUBLINGS = 8,
	/* If a backup itself brings the broker down, it must not do so at every start. */
	MAX_STARTS = 3,
	LEAST_OVERDUE_MS = 60 * 60 * 1000,
	/* A clock that is set back by less than this repeats no backup. */
	CLOCK_SLACK_MS = 60 * 60 * 1000,
};

struct backups {
	struct admin *admin;
	struct backup_state state;
	struct buffer stored; /* the state as it was last stored */
	uint64_t batch;       /* in which this node last stored it */
	struct backup_runner runner;
	bool has_claimed; /* this node has counted its start of the running backup */

	/* Steady times. */
	int64_t review_at_ms;
	int64_t survey_at_ms;
};

struct backups *backups_create(struct admin *admin, int wake_fd, backup_check *check)
{
	struct backups *backups = NEW(struct backups);

	backups->admin = backups->runner.admin = admin;
	backups->runner.wake_fd = wake_fd;
	backups->runner.check = check;
	return backups;
}

void backups_free(struct backups *backups)
{
	if (!backups)
		return;
	backup_runner_free(&backups->runner);
	backup_state_clear(&backups->state);
	buffer_free(&backups->stored);
	free(backups);
}

static void set_text(struct buffer *buffer, const char *text)
{
	buffer->length = 0;
	buffer_add_string(buffer, text);
}

static bool has_text(const struct buffer *buffer, const char *text)
{
	return slice_is(buffer_slice(buffer), text);
}

bool backups_apply_record(struct backups *backups, const struct record *record)
{
	backups->stored.length = 0;
	buffer_add(&backups->stored, blob_slice(record->bytes));
	return backup_state_decode(&backups->state, blob_slice(record->bytes));
}

/* Stores the state if it has changed, so a broker that takes no backups stores nothing. */
static void save(struct backups *backups)
{
	struct journal *journal = &backups->admin->broker->journal;
	struct buffer record = {0};

	backup_state_encode(&backups->state, &record);
	if (!slice_equal(buffer_slice(&record), buffer_slice(&backups->stored))) {
		journal_put_record(journal, RECORD_BACKUP_STATE, RECORD_ID, buffer_slice(&record));
		backups->batch = journal->latest_batch;
	}
	buffer_free(&backups->stored);
	backups->stored = record;
}

void backups_start_new_series(struct backups *backups)
{
	backup_state_clear(&backups->state);
	save(backups);
}

static bool is_on(const struct settings *settings)
{
	return *settings->backup_schedule || *settings->backup_directory;
}

/* 0 without a schedule. */
static int64_t next_scheduled_ms(const struct admin *admin, int64_t after_ms)
{
	struct status unused;
	struct cron cron;

	if (!backup_schedule_parse(slice_of(admin->settings->backup_schedule), &cron, &unused))
		return 0;
	return cron_next_ms(&cron, after_ms, clock_utc_offset_ms);
}

/* backup.directory from the root, without a slash at its end. Empty if it is not set. */
static struct path configured_directory(const struct admin *admin)
{
	const char *setting = admin->settings->backup_directory;
	struct path path;

	if (*setting && *setting != '/')
		path = path_in(admin->directory, setting);
	else
		snprintf(path.text, sizeof(path.text), "%s", setting);
	for (size_t length = strlen(path.text); length > 1 && path.text[length - 1] == '/';)
		path.text[--length] = '\0';
	return path;
}

/* Follows a change of backup.schedule, and a clock that has been set back. */
static void review_schedule(struct backups *backups)
{
	const struct admin *admin = backups->admin;
	struct backup_state *state = &backups->state;
	int64_t now_ms = admin_now_ms(admin);

	if (!has_text(&state->schedule, admin->settings->backup_schedule) ||
	    state->due_ms > next_scheduled_ms(admin, now_ms + CLOCK_SLACK_MS)) {
		set_text(&state->schedule, admin->settings->backup_schedule);
		state->due_ms = state->owed_ms = next_scheduled_ms(admin, now_ms);
	}
	if (state->due_ms && state->due_ms <= now_ms && !state->running_since_ms)
		state->running_since_ms = now_ms;
}

/* Follows a change of backup.directory or of the node. A running backup starts again. */
static void review_directory(struct backups *backups)
{
	const struct admin *admin = backups->admin;
	struct backup_state *state = &backups->state;
	struct path directory = configured_directory(admin);
	const char *node = *directory.text ? admin->node_name : "";

	if (!state->series.length && is_on(admin->settings))
		random_add_text(&state->series, SERIES_CHARACTERS);
	if (!is_on(admin->settings)) {
		backup_runner_reset(&backups->runner);
		backups->has_claimed = false;
		backups->survey_at_ms = 0;
		state->running_since_ms = 0;
		state->starts = 0;
		state->is_surveyed = false;
		state->directory_fault.length = 0;
	}
	if (has_text(&state->directory, directory.text) && has_text(&state->node, node))
		return;
	backup_runner_reset(&backups->runner);
	backups->survey_at_ms = 0;
	set_text(&state->directory, directory.text);
	set_text(&state->node, node);
	state->is_surveyed = false;
	state->directory_fault.length = 0;
	state->kept.count = 0;
	state->known = (struct known_directory){0};
}

static void log_outcome(const struct backups *backups, const struct run_result *result)
{
	const struct backup_state *state = &backups->state;
	struct log *log = backups->admin->log;

	if (result->failure.code)
		log_event(log, LOG_ERROR, "The backup failed. %s", result->failure.detail);
	else
		log_event(log, LOG_INFO,
			  "The backup %.*s/%s, of %" PRIu64 " bytes, was written and checked.",
			  SLICE_ARGS(buffer_slice(&state->directory)),
			  backup_file_name(buffer_slice(&state->series), result->taken_ms).text,
			  result->bytes);
}

/* Scheduled times that passed meanwhile are skipped, so backups never run back to back. */
static void end_backup(struct backups *backups, const struct run_result *result)
{
	const struct admin *admin = backups->admin;
	struct backup_state *state = &backups->state;
	struct backup_outcome *last = &state->last;
	bool failed = result->failure.code;

	last->started_ms = result->taken_ms ? result->taken_ms : state->running_since_ms;
	last->ended_ms = admin_now_ms(admin);
	last->bytes = failed ? 0 : result->bytes;
	set_text(&last->node, admin->node_name);
	set_text(&last->error, failed ? result->failure.detail : "");
	state->due_ms = next_scheduled_ms(admin, last->ended_ms);
	if (failed) {
		int64_t delay_ms = (int64_t)FIRST_RETRY_MS
				   << MIN(state->failures, (uint64_t)MAX_DOUBLINGS);

		state->due_ms = MIN(state->due_ms, last->ended_ms + delay_ms);
		state->failures++;
	} else {
		state->owed_ms = state->due_ms;
		state->succeeded_ms = result->taken_ms;
		state->failures = 0;
	}
	state->running_since_ms = 0;
	state->starts = 0;
	backups->has_claimed = false;
	log_outcome(backups, result);
}

static void take_result(struct backups *backups)
{
	struct backup_runner *runner = &backups->runner;
	const struct run_result *result = &runner->result;
	struct backup_state *state = &backups->state;
	const char *fault = result->directory_fault.code ? result->directory_fault.detail : "";
	bool failed = runner->request.takes_backup && result->failure.code;

	if (*fault && !failed && !has_text(&state->directory_fault, fault))
		log_event(backups->admin->log, LOG_WARNING, "%s", fault);
	state->is_surveyed = true;
	set_text(&state->directory_fault, fault);
	if (result->has_listed) {
		state->kept.count = 0;
		array_each(backup, &result->kept)
			array_push(&state->kept, *backup);
	}
	if (result->kept.count && !result->is_replaced)
		state->known = (struct known_directory){
			.identity = result->identity, .newest_ms = result->kept.items[0].taken_ms};
	if (runner->request.takes_backup)
		end_backup(backups, result);
	backup_runner_reset(runner);
	backups->survey_at_ms = admin_steady_ms(backups->admin) + SURVEY_EVERY_MS;
	save(backups);
}

/* Counts a start of the running backup, or ends it after too many. */
static void claim(struct backups *backups)
{
	struct run_result result = {0};

	backups->has_claimed = true;
	if (++backups->state.starts > MAX_STARTS) {
		status_set(
			&result.failure, STATUS_UNAVAILABLE,
			"The broker stopped during each of %d attempts; see its log for the cause.",
			MAX_STARTS);
		end_backup(backups, &result);
	}
	save(backups);
}

/*
 * No file is written before the series in its name is durable. A directory that held backups is
 * not created again, since it is probably on a disk that is not mounted.
 */
static void start_run(struct backups *backups)
{
	const struct admin *admin = backups->admin;
	const struct backup_state *state = &backups->state;

	if (state->running_since_ms && !backups->has_claimed)
		claim(backups);
	if (admin->broker->journal.durable_batch < backups->batch ||
	    (!state->running_since_ms && admin_steady_ms(admin) < backups->survey_at_ms))
		return;
	backup_runner_start(&backups->runner,
			    &(struct run_request){.directory = configured_directory(admin),
						  .series = buffer_slice(&state->series),
						  .known = state->known,
						  .may_create = !state->kept.count,
						  .takes_backup = state->running_since_ms});
}

static bool is_in_charge(const struct admin *admin)
{
	return !admin->stop_requested && admin->slots & slot_bit(MAIN_SLOT) &&
	       ownership_serves(&admin->broker->ownership, MAIN_SLOT);
}

static void review(struct backups *backups)
{
	backups->review_at_ms = admin_steady_ms(backups->admin) + REVIEW_EVERY_MS;
	review_schedule(backups);
	review_directory(backups);
	save(backups);
}

void backups_note_settings(struct backups *backups)
{
	backups->review_at_ms = 0;
}

void backups_run(struct backups *backups)
{
	const struct admin *admin = backups->admin;
	struct backup_runner *runner = &backups->runner;

	if (!is_in_charge(admin)) {
		backup_runner_reset(runner);
		backups->has_claimed = false;
		backups->review_at_ms = backups->survey_at_ms = 0;
		backup_runner_advance(runner);
		return;
	}
	if (admin_steady_ms(admin) >= backups->review_at_ms)
		review(backups);
	backup_runner_advance(runner);
	if (runner->step == RUNNER_ENDED)
		take_result(backups);
	if (runner->step == RUNNER_IDLE && is_on(admin->settings))
		start_run(backups);
}

/*
 * A backup may take twice as long as the last one. After a start, the broker has attention.after_ms
 * to catch up on one that it missed.
 */
static bool is_overdue(const struct backups *backups)
{
	const struct admin *admin = backups->admin;
	const struct backup_state *state = &backups->state;
	int64_t allowed_ms =
		MAX(2 * (state->last.ended_ms - state->last.started_ms), (int64_t)LEAST_OVERDUE_MS);
	int64_t now_ms = admin_now_ms(admin);

	return state->owed_ms && now_ms - state->owed_ms > allowed_ms &&
	       now_ms - admin->broker->started_ms >= admin->settings->attention_after_ms;
}

struct backups_view backups_view(const struct backups *backups)
{
	static const struct backup_state none;

	if (!backups || !is_on(backups->admin->settings))
		return (struct backups_view){.state = backups ? &backups->state : &none};

	const struct admin *admin = backups->admin;
	const struct backup_state *state = &backups->state;
	bool is_current = has_text(&state->schedule, admin->settings->backup_schedule);

	return (struct backups_view){
		.state = state,
		.is_on = true,
		.next_ms =
			is_current ? state->due_ms : next_scheduled_ms(admin, admin_now_ms(admin)),
		.awaits_survey = !state->is_surveyed ||
				 !has_text(&state->directory, configured_directory(admin).text),
		.has_failed = state->last.error.length,
		.directory_fault = state->directory_fault.length,
		.is_overdue = is_current && is_overdue(backups),
	};
}

static bool may_start(const struct admin *admin, struct status *status)
{
	if (!*admin->settings->backup_directory)
		return backup_fail_for_no_directory(status);
	return !admin->backups->state.running_since_ms ||
	       status_fail(status, STATUS_BUSY,
			   "Another backup is being made; try again once it is done.");
}

void admin_start_backup(struct admin_op *op)
{
	struct backups *backups = op->admin->backups;
	struct status status;
	bool starts = may_start(op->admin, &status);

	if (starts) {
		admin_op_audit(op, "backup", (struct audit_subject){.kind = "broker"},
			       "A backup to %s was started", op->admin->settings->backup_directory);
		backups->state.running_since_ms = admin_now_ms(op->admin);
		review(backups);
	}
	admin_op_finish(op, starts, &status);
}
