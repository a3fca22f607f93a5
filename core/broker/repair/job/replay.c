/*
 * The replay action: sends copies of retained messages again. Loop thread.
 *
 * The archive has messages in the order in which they left, and several consumers mix that up. So
 * selecting gathers the matches in an index by their old positions, and acting goes through that.
 * The job's cursor is such a position. After a crash the job selects again beyond it.
 */
#include "broker/queue/departures/retention.h"
#include "broker/queue/resources.h"
#include "broker/repair/job/archive_job.h"
#include "broker/repair/job/job_targets.h"

static bool prepare(struct job *job, struct queue *source, struct status *status)
{
	if (source->destination->attributes.retain_ms == NO_LIMIT && !retention_find(source))
		return status_fail(status, STATUS_WRONG_STATE,
				   "%s retains no messages, so there are none to replay; set its "
				   "retain_ms.",
				   queue_label(source).text);
	return archive_job_prepare(job, retention_find(source), status) &&
	       job_prepare_target(job, source, status);
}

/*
 * A replayed message starts afresh. Until it is sent, its time of arrival is of no use, and holds
 * its number in the archive.
 */
static struct entry *create_selected(const struct kept_entry *kept)
{
	struct entry *entry = entry_copy(&kept->entry);

	entry->arrived_ms = (int64_t)kept->number;
	entry->due_ms = entry->expires_ms = 0;
	entry->failures = 0;
	entry_clear_flag(entry, ENTRY_SEEN);
	entry_clear_flag(entry, ENTRY_RETRY_DUE);
	return entry;
}

static uint64_t number_of(const struct entry *selected)
{
	return (uint64_t)selected->arrived_ms;
}

/* Once the job is stored, the number of its last match stands for its limit. */
static bool has_reached_limit(const struct job *job)
{
	const struct filter_spec *filter = &job->report.spec.filter;

	return filter->has_limit && !job->stored && job->chosen >= filter->limit;
}

/* Whether an earlier replay made this entry, of a message that is among the matches already. */
static bool is_repeat(struct archive_job *state, const struct kept_entry *kept,
		      const struct envelope *envelope)
{
	const struct job *job = state->job;
	const struct archive *archive = archive_find(job->broker, job->report.archive_id);
	bool is_copy = provenance_was_replayed(&envelope->provenance);

	if (id_map_get(&state->replayed_messages, kept->entry.message_id))
		return is_copy;
	if (is_copy || kept->number < archive->state.shared_before)
		id_map_put(&state->replayed_messages, kept->entry.message_id, state);
	return false;
}

static void select_entry(struct archive_job *state, const struct kept_entry *kept, bool repeats)
{
	struct entry *entry = create_selected(kept);

	entry_index_insert(&state->selection, entry);
	entry_index_set_bit(&state->selection, entry, INDEX_CHOSEN, !repeats);
}

static bool select_kept(struct archive_scan *scan, const struct kept_entry *kept,
			const struct envelope *envelope)
{
	struct archive_job *state = CONTAINER_OF(scan, struct archive_job, scan);
	struct job *job = state->job;
	const struct job_spec *spec = &job->report.spec;

	if (has_reached_limit(job)) {
		job->last_position = kept->number - 1;
		return false;
	}
	if (spec->mark.length && !match_set_has_number(&job->allowed, kept->number))
		return true;

	bool repeats = is_repeat(state, kept, envelope);

	if (kept->entry.position <= job->cursor ||
	    entry_index_at(&state->selection, kept->entry.position))
		return true;

	enum job_skip skip =
		repeats ? SKIP_REPEAT : job_route(job, &kept->entry, envelope->message);

	job->matched++;
	if (skip == SKIP_NONE) {
		job->chosen++;
		job_targets_plan(job, &kept->entry);
	}
	if (spec->dry_run) {
		match_set_add_numbers(&job->counted, kept->number, kept->number);
		job_count(job, skip);
	} else if (job->stored || resources_have_room(job->broker, 1)) {
		select_entry(state, kept, repeats);
	} else {
		state->lacks_memory = true;
	}
	return true;
}

/* What has reached its age is left out by the time at which the job started, also after a crash. */
static void select_slice(struct job *job, const struct queue *source, struct archive *archive)
{
	struct archive_scan *scan = &archive_job_of(job)->scan;
	enum scan_result result = SCAN_ENDED;

	if (archive) {
		scan->filter = job->filter;
		scan->need = job_need_to_route(job);
		scan->after_ms = job->report.started_ms - retention_keep_ms(job->broker, archive);
		scan->visit = select_kept;
		archive_job_open(job, archive, WALK_OLDEST_FIRST);
		result = archive_scan_step(scan);
	}
	if (result == SCAN_GOING)
		job_wake(job);
	else if (result == SCAN_ENDED)
		archive_job_end_selection(job, source, job->matched);
}

static void replay_entry(struct job *job, const struct queue *source, struct archive *archive,
			 struct entry *entry, struct message *head)
{
	uint64_t number = number_of(entry);
	enum job_skip skip = SKIP_REPEAT;

	if (entry_index_has_bit(&job->from_archive->selection, entry, INDEX_CHOSEN))
		skip = number < archive_first_shown(archive) ? SKIP_DROPPED
							     : job_route(job, entry, head);

	entry_index_remove(&job->from_archive->selection, entry);
	job->cursor = entry->position;
	job_count(job, skip);
	if (skip == SKIP_NONE) {
		archive->state.shared_before = MAX(archive->state.shared_before, number + 1);
		archive_touch(job->broker, archive);
		job_targets_send_copies(job, source, entry);
	}
	entry_free(entry);
}

static void on_fetched(void *job)
{
	job_wake(job);
}

/* Routing to a topic needs heads. Returns how many entries are ready, or 0 while it reads. */
static size_t fetch_heads(struct archive_job *state, size_t units)
{
	if (!state->fetch) {
		state->fetch = fetch_create(state->job->broker, NEED_HEAD);
		for (struct entry *entry = entry_index_next(&state->selection, INDEX_PRESENT, 0);
		     entry && state->fetch->count < units && !fetch_is_full(state->fetch);
		     entry = entry_index_next(&state->selection, INDEX_PRESENT,
					      entry->position + 1))
			fetch_add(state->fetch, entry);
		fetch_start(state->fetch, on_fetched, state->job);
	}
	return state->fetch->outstanding ? 0 : state->fetch->count;
}

static void act_slice(struct job *job, const struct queue *source, struct archive *archive)
{
	struct archive_job *state = archive_job_of(job);

	if (!archive || !entry_index_any(&state->selection, INDEX_PRESENT)) {
		archive_job_finish(job);
		return;
	}

	size_t units = job_take_pace(job);

	if (units && job_need_to_route(job) != NEED_NOTHING)
		units = fetch_heads(state, units);
	if (!units)
		return;

	struct entry *entry;

	for (size_t i = 0;
	     i < units && (entry = entry_index_next(&state->selection, INDEX_PRESENT, 0)); i++)
		replay_entry(job, source, archive, entry,
			     state->fetch ? state->fetch->wanted[i].message : NULL);
	fetch_free(state->fetch);
	state->fetch = NULL;
	job_save(job);
	job_wake(job);
}

static void run_slice(struct job *job, struct queue *source)
{
	struct archive *archive = archive_find(job->broker, job->report.archive_id);

	if (job->phase == PHASE_SELECTING)
		select_slice(job, source, archive);
	else
		act_slice(job, source, archive);
}

/* The selection turns into the copies, so the memory that it has taken counts as theirs. */
static bool reserve(struct job *job, struct status *status)
{
	const struct archive_job *state = archive_job_of(job);

	if (state->lacks_memory)
		return job_refuse_for_memory(job->matched, status);
	if (job->report.spec.dry_run || job->targets->reservations.count > 1)
		return job_reserve_new_entries(job, status);
	return job_targets_reserve(job, status);
}

const struct job_action_ops replay_action = {
	.prepare = prepare,
	.resume = job_lock_target,
	.finish = job_unlock_target,
	.reserve = reserve,
	.run_slice = run_slice,
};
