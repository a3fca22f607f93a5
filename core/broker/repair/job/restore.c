/*
 * The actions that take from the trash: restoring messages, and restoring priorities. Loop thread.
 * Each entry leaves the trash in the batch that restores it, so the trash itself is the job's
 * cursor, and nothing is restored twice.
 */
#include "broker/queue/departures/tracing.h"
#include "broker/queue/departures/trash.h"
#include "broker/queue/resources.h"
#include "broker/repair/job/archive_job.h"
#include "broker/repair/job/job_targets.h"

enum {
	POLL_FILLING_MS = 10
};

static struct archive *require_archive(const struct broker *broker, const struct job_spec *spec,
				       struct status *status)
{
	struct archive *archive = trash_find(broker, spec->trash_id);

	if (archive && trash_has_contents(archive))
		return archive;
	trash_refuse_missing(spec->trash_id, status);
	return NULL;
}

/* A queue that is made again only gets what it had, so its limits are no reason to refuse. */
static struct queue *find_source(struct job *job, struct status *status)
{
	struct broker *broker = job->broker;
	const struct archive *archive = require_archive(broker, &job->report.spec, status);

	if (!archive || !archive_job_prepare(job, archive, status))
		return NULL;
	if (!resources_have_room(broker, archive_count(archive))) {
		job_refuse_for_memory(archive_count(archive), status);
		return NULL;
	}

	job->ignores_limits = !trash_find_queue(broker, archive);
	return trash_obtain_queue(broker, archive, status);
}

bool job_preview_restore(struct broker *broker, const struct job_spec *spec,
			 const struct job_requester *requester, struct job_waiter *waiter)
{
	const struct archive *archive = trash_find_messages(broker, spec->trash_id);

	if (!spec->dry_run || !archive || !trash_has_contents(archive) ||
	    trash_find_queue(broker, archive))
		return false;

	struct match_set counted = {.queue_id = archive->id};

	match_set_add_numbers(&counted, 1, INT64_MAX);

	struct job_report report = {
		.id = ownership_next_id(&broker->ownership, broker->jobs->last_id),
		.spec = *spec,
		.user = slice_to_string(requester->user),
		.state = JOB_DONE,
		.started_ms = broker_now_ms(broker),
		.ended_ms = broker_now_ms(broker),
		.matched = archive_count(archive) + archive->state.dropped,
		.skipped[SKIP_DROPPED] = archive->state.dropped,
		.done = archive_count(archive),
		.archive_id = archive->id,
		.mark = match_set_to_mark(&counted, broker),
	};

	waiter->done(waiter, &report, NULL);
	free(report.user);
	free(report.mark);
	match_set_free(&counted);
	return true;
}

static bool prepare_priorities(struct job *job, struct queue *source, struct status *status)
{
	const struct archive *archive = require_archive(job->broker, &job->report.spec, status);

	if (job->report.spec.release)
		return status_fail(status, STATUS_INVALID,
				   "Undoing a reprioritize cannot release messages; close their "
				   "connections first, and leave out `release`.");
	return archive && job_check_not_ordered(job, source, status) &&
	       archive_job_prepare(job, archive, status);
}

/* The trash does not change once it is filled, so a job and its mark cover all of it. */
static uint64_t select_all(struct job *job, const struct archive *archive)
{
	match_set_add_numbers(&job->counted, 1, INT64_MAX);
	job->last_position = archive ? archive->state.end_number - 1 : 0;
	return archive ? archive_count(archive) : 0;
}

typedef enum job_skip kept_step(struct job *job, struct queue *source, const struct entry *kept);

/* Takes a slice of entries out of the trash. A dry run leaves them there, and has no rate. */
static enum cursor_step walk(struct job *job, struct queue *source, struct archive *archive,
			     size_t units, kept_step *step)
{
	bool dry_run = job->report.spec.dry_run;
	struct archive_cursor *cursor = &archive_job_of(job)->scan.cursor;
	struct kept_entry *kept;

	if (!archive)
		return CURSOR_ENDED;
	archive_job_open(job, archive, dry_run ? WALK_OLDEST_FIRST : WALK_REMOVING);
	for (; units; units--) {
		enum cursor_step result = archive_cursor_peek(cursor, &kept);

		if (result != CURSOR_READY)
			return result;
		job_count(job, step(job, source, &kept->entry));
		if (dry_run)
			archive_cursor_pass(cursor);
		else
			archive_cursor_remove(cursor, archive, kept);
	}
	return CURSOR_READY;
}

static void act_slice(struct job *job, struct queue *source, kept_step *step)
{
	struct archive *archive = trash_find(job->broker, job->report.archive_id);
	uint64_t left = archive ? archive_count(archive) : 0;
	size_t units = left ? job_take_pace(job) : 0;

	if (left && !units)
		return;

	enum cursor_step result = left ? walk(job, source, archive, units, step) : CURSOR_ENDED;

	if (result == CURSOR_ENDED) {
		if (archive)
			trash_empty(job->broker, archive);
		archive_job_finish(job);
		return;
	}
	if (archive_count(archive) != left)
		job_save(job);
	if (result == CURSOR_READY)
		job_wake(job);
}

static enum job_skip restore_entry(struct job *job, struct queue *source, const struct entry *kept)
{
	const struct archive *archive = archive_find(job->broker, job->report.archive_id);
	struct entry *entry = trash_revive_entry(job->broker, kept);

	tracing_note(source, entry, (struct event){TRACE_RESTORED, .actor = job_actor(job)});
	job_targets_use_room(job, source, entry);
	queue_put_back(source, entry, archive->state.queue_id);
	queue_await_open_batch(source, entry->position);
	return SKIP_NONE;
}

static void run_restore(struct job *job, struct queue *source)
{
	const struct archive *archive = trash_find(job->broker, job->report.archive_id);

	if (job->phase == PHASE_ACTING) {
		act_slice(job, source, restore_entry);
	} else if (archive && archive->is_filling) {
		scheduler_wake_at(&job->broker->scheduler, &job->task,
				  broker_steady_ms(job->broker) + POLL_FILLING_MS);
	} else {
		struct load load = {.messages = select_all(job, archive),
				    .bytes = archive ? archive->state.body_bytes : 0};
		uint64_t dropped = archive ? archive->state.dropped : 0;

		job_targets_plan_load(job, source, load);
		if (job->report.spec.dry_run) {
			job->report.done = load.messages;
			job->report.skipped[SKIP_DROPPED] = dropped;
		}
		archive_job_end_selection(job, source, load.messages + dropped);
	}
}

static bool reserve_restore(struct job *job, struct status *status)
{
	const struct archive *archive = trash_find(job->broker, job->report.archive_id);

	return job_reserve_new_entries(job, status) &&
	       (!archive || job->stored || job->report.spec.dry_run ||
		trash_restore_attributes(job->broker, archive, status));
}

static enum job_skip restore_priority(struct job *job, struct queue *source,
				      const struct entry *kept)
{
	struct entry *entry = entry_index_at(&source->index, kept->position);

	if (!entry || entry->id != kept->id)
		return SKIP_CONSUMED;
	if (!entry_is_waiting(entry))
		return entry->state == ENTRY_HELD ? SKIP_HELD : SKIP_IN_FLIGHT;
	if (entry->state == ENTRY_RETRYING)
		return SKIP_RETRYING;
	if (entry->priority != job->report.spec.priority)
		return SKIP_CHANGED;
	if (job->report.spec.dry_run)
		return SKIP_NONE;
	queue_set_priority(source, entry, kept->priority);
	tracing_note(source, entry,
		     (struct event){TRACE_REPRIORITIZED, .actor = job_actor(job),
				    .previous_priority = job->report.spec.priority});
	return SKIP_NONE;
}

static void run_priorities(struct job *job, struct queue *source)
{
	struct archive *archive = trash_find(job->broker, job->report.archive_id);
	enum cursor_step result = CURSOR_ENDED;

	if (job->phase == PHASE_ACTING) {
		act_slice(job, source, restore_priority);
		return;
	}
	if (job->report.spec.dry_run)
		result = walk(job, source, archive, SLICE_UNITS, restore_priority);
	if (result == CURSOR_ENDED)
		archive_job_end_selection(job, source, select_all(job, archive));
	else if (result == CURSOR_READY)
		job_wake(job);
}

const struct job_action_ops restore_action = {
	.find_source = find_source,
	.prepare = job_prepare_target,
	.resume = job_lock_target,
	.finish = job_unlock_target,
	.reserve = reserve_restore,
	.run_slice = run_restore,
};

const struct job_action_ops restore_priorities_action = {.prepare = prepare_priorities,
							 .run_slice = run_priorities};
