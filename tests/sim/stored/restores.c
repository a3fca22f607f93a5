/*
 * Checks the jobs that take from the trash. Whatever they restore leaves the trash in the same
 * batch, returns as it was, and is counted once.
 */
#include <inttypes.h>

#include "sim/stored/batch_check.h"

static bool takes_from_trash(const struct stored_job *job)
{
	return job && job->is_stored &&
	       (job->action == JOB_RESTORE || job->action == JOB_RESTORE_PRIORITIES);
}

static const struct kept_message *find_removed(const struct stored_archive *archive,
					       uint64_t entry_id)
{
	for (size_t i = 0; archive && i < archive->removed_count; i++)
		if (archive->kept.items[i].entry.id == entry_id)
			return &archive->kept.items[i];
	return NULL;
}

static void check_event(struct store_model *store, const struct stored_job *job,
			const struct stored_event *event)
{
	const struct stored_archive *archive = archives_find(store, job->archive_id);
	const struct kept_message *kept = find_removed(archive, event->facts.entry_id);

	expect(kept && kept->number >= archive->before.emptied_before,
	       "message %u is restored, and has not left the trash", event->number);
	if (job->action == JOB_RESTORE) {
		store_model_touch(store, kept->entry.id)->is_trashed = false;
		return;
	}
	expect(event->facts.priority == kept->entry.priority,
	       "message %u has not got its old priority back", event->number);
	coverage_count(SITUATION_PRIORITY_RESTORED, true);
}

/* A job that has run to its end has met all that it matched, and has left nothing behind. */
static void check_end(const struct store_model *store, const struct stored_job *job)
{
	const struct stored_archive *archive = archives_find(store, job->archive_id);

	expect(job->done + stored_job_skipped(job) + job->skipped[SKIP_DROPPED] == job->matched,
	       "a restore does not account for the %" PRIu64 " that it matched", job->matched);
	expect(!archive || archive->state.first_number == archive->state.end_number ||
		       (archive->is_touched ? archive->before : archive->state).emptied_before,
	       "a restore is done, and has left messages in the trash");
}

void restores_check_events(struct store_model *store)
{
	array_each(event, &store->new_events) {
		const struct stored_job *job = store_model_job(store, event->job_id);

		if (takes_from_trash(job))
			check_event(store, job, event);
	}
	array_each(job, &store->jobs) {
		if (!job->is_touched || !takes_from_trash(job))
			continue;

		const struct stored_archive *archive = archives_find(store, job->archive_id);

		expect(job->done - job->done_before <= (archive ? archive->removed_count : 0),
		       "a restore counts more than has left the trash");
		if (job->state == JOB_DONE)
			check_end(store, job);
	}
}

static bool has_event(const struct store_model *store, uint64_t entry_id, uint64_t job_id)
{
	array_each(event, &store->new_events)
		if (event->facts.entry_id == entry_id && event->job_id == job_id)
			return true;
	return false;
}

static void check_row(struct stored_archive *archive, const struct kept_message *kept,
		      const struct stored_row *row)
{
	unsigned number = kept->entry.body_bytes;
	struct stored_row *last = &archive->last_restored;
	bool is_same_queue = row->queue_id == archive->state.queue_id;

	expect(row->message_id == kept->entry.message_id && row->priority == kept->entry.priority,
	       "message %u is not restored as it was", number);
	expect(is_same_queue ? row->position == kept->entry.position
			     : row->queue_id != last->queue_id || row->position > last->position,
	       "message %u is restored out of order", number);
	*last = *row;
	coverage_count(SITUATION_RESTORED_IN_PLACE, is_same_queue);
}

/* The job's count must lie between what is known to be restored, and what may have been. */
static void check_messages(struct store_model *store, struct stored_archive *archive,
			   const struct stored_job *job)
{
	uint64_t known = 0;
	uint64_t unknown = 0;

	for (size_t i = 0; i < archive->removed_count; i++) {
		const struct kept_message *kept = &archive->kept.items[i];
		const struct stored_entry *entry = store_model_touch(store, kept->entry.id);
		bool is_traced = store_model_traces(store, archive->place, kept->entry.body_bytes);
		/* An entry that has expired may become a dead letter in the queue that it returns
		 * to. */
		bool may_have_died = archive->place == DEAD && kept->entry.expires_ms;

		if (entry->visited == place_bit(archive->place) &&
		    entry->row.place == archive->place && !may_have_died)
			check_row(archive, kept, &entry->row);
		if (is_traced ? has_event(store, entry->id, job->id) : entry->visited != 0)
			known++;
		else
			unknown += !is_traced && !entry->is_persistent;
	}
	expect(known <= job->done - job->done_before &&
		       job->done - job->done_before <= known + unknown,
	       "a restore counts %" PRIu64 ", and has restored %" PRIu64,
	       job->done - job->done_before, known);
}

/* A priority may stay only if its message has gone or changed, or is said to be busy. */
static void check_priorities(struct store_model *store, const struct stored_archive *archive,
			     const struct stored_job *job)
{
	uint64_t left_alone = 0;

	for (size_t i = 0; i < archive->removed_count; i++) {
		const struct kept_message *kept = &archive->kept.items[i];
		const struct stored_entry *entry = store_model_touch(store, kept->entry.id);

		left_alone += entry->row.place == archive->place &&
			      entry->row.queue_id == archive->state.queue_id &&
			      entry->row.position == kept->entry.position &&
			      entry->row.priority == job->priority;
	}
	expect(left_alone <= job->skipped[SKIP_IN_FLIGHT] + job->skipped[SKIP_HELD] +
				     job->skipped[SKIP_RETRYING] + job->skipped[SKIP_DROPPED] +
				     archive->state.dropped,
	       "a priority is not restored, for no reason");
}

uint64_t restores_check(struct store_model *store, struct stored_archive *archive)
{
	uint64_t dealt_with = 0;

	array_each(job, &store->jobs) {
		if (!job->is_touched || !takes_from_trash(job) || job->archive_id != archive->id)
			continue;
		if (job->action == JOB_RESTORE)
			check_messages(store, archive, job);
		else
			check_priorities(store, archive, job);
		dealt_with += job->done - job->done_before + stored_job_skipped(job) -
			      job->skipped_before;
	}
	return dealt_with;
}
