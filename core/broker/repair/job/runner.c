/*
 * Runs a job through its phases, a slice at a time. Loop thread.
 *
 * Selecting sets INDEX_MATCHED on the entries that match the filter, and INDEX_CHOSEN on those of
 * them that will change. Acting visits the matches in order of arrival and counts each as done or
 * skipped, so the stored cursor and counts always agree. After a crash the job selects again from
 * its cursor.
 *
 * A dry run only selects, and records its match set. A job that is given the dry run's mark matches
 * nothing else, and skips what the dry run skipped.
 */

#include <inttypes.h>

#include "broker/archive/archive.h"
#include "broker/queue/queue_cursor.h"
#include "broker/repair/job/archive_job.h"
#include "broker/repair/job/state.h"
#include "broker/runtime/actor.h"
#include "broker/session/consumer.h"

enum {
	PACE_STEP_MS = 10
};

static struct queue *source_of(const struct job *job)
{
	return registry_queue(job->broker->registry, job->source_queue_id);
}

void job_wake(struct job *job)
{
	scheduler_wake(&job->broker->scheduler, &job->task);
}

struct blob *job_actor(struct job *job)
{
	if (!job->actor)
		job->actor = actor_encode((struct actor){.user = slice_of(job->report.user),
							 .address = slice_of(job->report.peer),
							 .job_id = job->report.id});
	return job->actor;
}

void job_hold_archive(const struct job *job, bool held)
{
	struct archive *archive = archive_find(job->broker, job->report.archive_id);

	if (archive && !job->report.spec.dry_run)
		archive->running_job_id = held ? job->report.id : 0;
}

static enum job_skip assess(struct job *job, const struct entry *entry, struct message *message)
{
	bool will_be_released = job->report.spec.release && job->phase == PHASE_SELECTING;

	if (entry->state == ENTRY_HELD)
		return SKIP_HELD;
	if (entry->state == ENTRY_IN_FLIGHT && !will_be_released)
		return SKIP_IN_FLIGHT;
	if (entry_has_expired(entry, broker_now_ms(job->broker)))
		return SKIP_EXPIRED;
	return job->action->assess ? job->action->assess(job, entry, message) : SKIP_NONE;
}

void job_count(struct job *job, enum job_skip skip)
{
	if (skip == SKIP_NONE)
		job->report.done++;
	else
		job->report.skipped[skip]++;
}

static void choose(struct job *job, struct queue *source, struct entry *entry)
{
	job->chosen++;
	if (job->action->plan)
		job->action->plan(job, entry);
	if (entry->state == ENTRY_IN_FLIGHT)
		id_set_add(&job->chosen_in_flight, entry->id);
	if (job->report.spec.dry_run)
		return;
	entry_index_set_bit(&source->index, entry, INDEX_CHOSEN, true);
	if (source->selection.blocks_chosen)
		queue_refresh(source, entry);
}

/* Why the dry run, or this job earlier on, skipped the entry. SKIP_NONE if neither did. */
static enum job_skip earlier_skip(const struct job *job, const struct entry *entry)
{
	const struct match_range *run = match_set_find(&job->allowed, entry);
	const char *const *name = id_map_get(&job->remembered_skips, entry->id);

	if (name)
		return (enum job_skip)(name - job_skip_names);
	return run ? (enum job_skip)run->outcome : SKIP_NONE;
}

/*
 * An entry that was not chosen is skipped even if it could be changed by now, since no room was
 * reserved for it.
 */
static enum job_skip why_not_chosen(const struct job *job, const struct entry *entry)
{
	enum job_skip skip = earlier_skip(job, entry);

	if (skip != SKIP_NONE)
		return skip;
	if (job->report.spec.action == JOB_DELIVER)
		return SKIP_READY;
	return job->report.spec.action == JOB_RETRY ? SKIP_NO_ORIGIN : SKIP_NO_SUBSCRIBER;
}

static bool select_entry(struct scan *scan, struct queue *source, struct entry *entry,
			 struct message *message)
{
	struct job *job = CONTAINER_OF(scan, struct job, scan);
	const struct job_spec *spec = &job->report.spec;

	if (spec->filter.has_limit && job->chosen >= spec->filter.limit)
		return false;
	if (spec->mark.length && !match_set_find(&job->allowed, entry))
		return true;
	enum job_skip skip = earlier_skip(job, entry);

	if (skip == SKIP_NONE)
		skip = assess(job, entry, message);
	job->matched++;
	if (skip == SKIP_NONE)
		choose(job, source, entry);
	if (spec->dry_run) {
		match_set_add(&job->counted, source, entry, skip);
		job_count(job, skip);
		return true;
	}
	entry_index_set_bit(&source->index, entry, INDEX_MATCHED, true);
	if (skip == SKIP_IN_FLIGHT || skip == SKIP_HELD || skip == SKIP_RETRYING)
		job_remember_skip(job, entry->id, skip);
	return true;
}

static bool act_on_entry(struct scan *scan, struct queue *source, struct entry *entry,
			 struct message *message)
{
	struct job *job = CONTAINER_OF(scan, struct job, scan);
	enum job_skip skip = assess(job, entry, message);

	if (skip == SKIP_NONE && !entry_index_has_bit(&source->index, entry, INDEX_CHOSEN))
		skip = why_not_chosen(job, entry);
	entry_index_set_bit(&source->index, entry, INDEX_MATCHED, false);
	job->cursor = entry->position;
	job_count(job, skip);
	if (skip == SKIP_NONE)
		job->action->apply(job, source, entry);
	return true;
}

static void start_scan(struct job *job, enum job_phase phase)
{
	bool selecting = phase == PHASE_SELECTING;

	job->phase = phase;
	job->scan = (struct scan){
		.broker = job->broker,
		.task = &job->task,
		.queue_id = job->source_queue_id,
		.filter = selecting ? job->filter : NULL,
		.need = job->action->need ? job->action->need(job) : NEED_NOTHING,
		.first_position = job->cursor + 1,
		.last_position = job->last_position,
		.in_delivery_order = selecting && job->report.spec.filter.has_limit,
		.index_bit = selecting ? INDEX_PRESENT : INDEX_MATCHED,
		.visit = selecting ? select_entry : act_on_entry,
		.next.priority = PRIORITY_COUNT - 1,
	};
	job_wake(job);
}

static void find_holders(struct job *job, const struct queue *source)
{
	list_each(cursor, &source->dispatch.cursors, struct queue_cursor, in_queue) {
		list_each(delivery, &cursor_consumer(cursor)->deliveries, struct delivery, link)
			if (id_set_has(&job->chosen_in_flight, delivery->entry_id))
				id_set_add(&job->report.released_session_ids,
					   cursor_consumer(cursor)->session->id);
	}
}

static void release_holders(struct job *job)
{
	struct status reason;

	status_set(&reason, STATUS_UNAVAILABLE,
		   "An operator closed this connection to release its messages for job %" PRIu64
		   "; connect again.",
		   job->report.id);
	list_each(session, &job->broker->sessions->all, struct session, link)
		if (id_set_has(&job->report.released_session_ids, session->id))
			session_terminate(session, &reason);
}

/*
 * Stores the job, and reports its start and its end for the audit trail, each in the batch that
 * stores it.
 */
static void save_and_report(struct job *job)
{
	const struct broker_options *options = &job->broker->options;
	struct job_report noted = job->report;

	if (options->note_job && !job->stored)
		options->note_job(options->context, &noted);
	noted.state = job->outcome;
	if (options->note_job && noted.state != JOB_RUNNING)
		options->note_job(options->context, &noted);
	job_save_skips(job);
	job_save(job);
}

void job_end_selection(struct job *job, const struct queue *source)
{
	struct status refusal;

	job->report.matched = job->matched;
	job->report.counting = false;
	if (job->action->reserve && !job->action->reserve(job, &refusal)) {
		job->refusal = NEW(struct status);
		*job->refusal = refusal;
		job_stop(job, JOB_FAILED);
		return;
	}
	find_holders(job, source);
	if (job->report.spec.dry_run) {
		job->report.mark = match_set_to_mark(&job->counted, job->broker);
		job_stop(job, JOB_DONE);
		return;
	}
	release_holders(job);
	save_and_report(job);
	job->paced_from_ms = broker_steady_ms(job->broker);
	job->paced_from_done = job->report.done;
	start_scan(job, PHASE_ACTING);
}

static void select_slice(struct job *job, const struct queue *source)
{
	enum scan_result result = scan_step(&job->scan, SLICE_UNITS);

	if (result == SCAN_GOING)
		job_wake(job);
	else if (result == SCAN_ENDED)
		job_end_selection(job, source);
}

/* Counts the matches that expired or were consumed before the job reached them. */
static void count_departed(struct job *job, struct queue *source)
{
	job->report.skipped[SKIP_EXPIRED] += source->selection.expired;
	job->report.skipped[SKIP_CONSUMED] += source->selection.consumed;
	source->selection.expired = source->selection.consumed = 0;
}

size_t job_take_pace(struct job *job)
{
	struct scheduler *scheduler = &job->broker->scheduler;
	int64_t elapsed_ms = scheduler->now_ms - job->paced_from_ms;
	uint64_t done = job->report.done - job->paced_from_done;

	if (!job->report.spec.rate)
		return SLICE_UNITS;
	uint64_t due = 1 + (uint64_t)elapsed_ms * job->report.spec.rate / 1000;

	if (due > done)
		return MIN(due - done, SLICE_UNITS);
	scheduler_wake_at(scheduler, &job->task, scheduler->now_ms + PACE_STEP_MS);
	return 0;
}

static void act_slice(struct job *job, struct queue *source)
{
	if (!entry_index_any(&source->index, INDEX_MATCHED)) {
		job_stop(job, JOB_DONE);
		return;
	}

	size_t units = job_take_pace(job);

	if (!units || scan_step(&job->scan, units) == SCAN_WAITING)
		return;
	count_departed(job, source);
	job_save(job);
	job_wake(job);
}

/* Clears a slice of the job's index bits from the source. Returns true once none is left. */
static bool sweep_slice(struct queue *source)
{
	for (size_t units = 0; units < SLICE_UNITS; units++) {
		struct entry *entry = entry_index_next(&source->index, INDEX_MATCHED, 0);

		if (!entry)
			entry = entry_index_next(&source->index, INDEX_CHOSEN, 0);
		if (!entry)
			return true;
		entry_index_set_bit(&source->index, entry, INDEX_MATCHED, false);
		entry_index_set_bit(&source->index, entry, INDEX_CHOSEN, false);
		if (source->selection.blocks_chosen)
			queue_refresh(source, entry);
	}
	return false;
}

void job_stop(struct job *job, enum job_state outcome)
{
	struct queue *source = source_of(job);

	scan_stop(&job->scan);
	archive_job_free(job);
	job->outcome = outcome;
	job->phase = PHASE_ENDING;
	job->report.counting = false;
	job->report.ended_ms = broker_now_ms(job->broker);
	if (!job->report.spec.dry_run && source)
		count_departed(job, source);
	if (!job->report.spec.dry_run && !job->refusal)
		save_and_report(job);
	job_wake(job);
}

void job_unlock(struct job *job)
{
	struct destination *locked = registry_destination(job->broker->registry, job->locked_id);
	struct queue *source = source_of(job);

	if (locked && locked->job_id == job->report.id)
		locked->job_id = 0;
	if (source && !job->report.spec.dry_run)
		source->selection = (struct job_selection){0};
	job_hold_archive(job, false);
	if (job->action->finish)
		job->action->finish(job, source);
}

static void end(struct job *job)
{
	job_unlock(job);
	job->phase = PHASE_ENDED;
	job->report.state = job->outcome;
	job_move_to_history(job);
}

/* In a cluster, another node can delete the target before it learns of the job. */
static bool has_lost_target(const struct job *job)
{
	const struct registry *registry = job->broker->registry;

	return (job->target_destination_id &&
		!registry_destination(registry, job->target_destination_id)) ||
	       (job->target_queue_id && !registry_queue(registry, job->target_queue_id));
}

static size_t run(struct task *task)
{
	struct job *job = CONTAINER_OF(task, struct job, task);
	struct journal *journal = &job->broker->journal;
	struct queue *source = source_of(job);

	/* Commit one slice at a time, so that the job does not delay other commits. */
	if (job->batch > journal->durable_batch) {
		journal_wake_at_commit(journal, task);
		return 0;
	}
	if (job->stored && !job->accepted) {
		job->accepted = true;
		job_notify_waiters(job);
	}
	if (job->phase == PHASE_ENDING) {
		if (!source || job->report.spec.dry_run || sweep_slice(source))
			end(job);
		else
			job_wake(job);
	} else if (!source || has_lost_target(job)) {
		job->report.failure =
			slice_to_string(slice_of(source ? "Its target was deleted."
							: "Its source went with its connection."));
		job_stop(job, JOB_FAILED);
	} else if (job->action->run_slice) {
		job->action->run_slice(job, source);
	} else if (job->phase == PHASE_SELECTING) {
		select_slice(job, source);
	} else {
		act_slice(job, source);
	}
	return SLICE_UNITS;
}

void job_run_from_cursor(struct job *job, struct queue *source)
{
	const struct job_report *report = &job->report;

	job->matched = job->chosen = report->done;
	for (enum job_skip skip = 0; skip < SKIP_COUNT; skip++)
		job->matched += report->skipped[skip];
	if (source && !report->spec.dry_run) {
		job->locked_id = source->destination->id;
		source->destination->job_id = report->id;
		source->selection.blocks_chosen = report->spec.release;
		/* After a restart, new entries must not reuse the positions that the job covers. */
		if (!job->action->run_slice)
			source->last_position = MAX(source->last_position, job->last_position);
	}
	job_hold_archive(job, true);
	job->task.run = run;
	start_scan(job, PHASE_SELECTING);
}

void job_release_memory(struct job *job)
{
	scheduler_cancel(&job->broker->scheduler, &job->task);
	scan_stop(&job->scan);
	archive_job_free(job);
	blob_release(job->actor);
	job->actor = NULL;
	filter_free(job->filter);
	job->filter = NULL;
	match_set_free(&job->allowed);
	match_set_free(&job->counted);
	array_free(&job->chosen_in_flight);
	id_map_free(&job->remembered_skips);
	buffer_free(&job->skips);
}
