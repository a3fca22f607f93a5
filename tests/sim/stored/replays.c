/* Checks that a replay sends each message that it selects once, in its old order, and no other. */
#include <inttypes.h>

#include "sim/messages.h"
#include "sim/roll.h"
#include "sim/stored/batch_check.h"

static int64_t roll_time_ms(uint64_t *dice, const struct archive *archive)
{
	const struct archive_state *state = &archive->state;

	return state->oldest_ms + roll(dice, 2 + (unsigned)(state->newest_ms - state->oldest_ms));
}

struct replay_order replay_order_roll(uint64_t *dice, const struct archive *archive,
				      struct job_spec *spec)
{
	struct replay_order order = {.archive_id = archive->id,
				     .first_number = archive_first_shown(archive),
				     .end_number = archive->state.end_number};

	order.only_odd = !roll(dice, 4);
	order.excluded_ways = roll(dice, 6) ? 0 : 1U << roll(dice, LEFT_BY_FAILED);
	order.consumer = roll(dice, 8) ? NOBODY : (int)roll(dice, CLIENT_COUNT);
	order.left_after_ms = roll(dice, 8) ? 0 : roll_time_ms(dice, archive);
	order.left_before_ms = roll(dice, 8) ? 0 : roll_time_ms(dice, archive);
	order.limit = roll(dice, 4) ? 0 : 1 + roll(dice, 4);
	spec->filter = (struct filter_spec){
		.selector = order.only_odd ? SLICE(ODD_SELECTOR) : SLICE(""),
		.excluded_ways = order.excluded_ways,
		.consumer = order.consumer == NOBODY ? SLICE("") : client_address(order.consumer),
		.left_after_ms = order.left_after_ms,
		.left_before_ms = order.left_before_ms,
		.has_limit = order.limit,
		.limit = order.limit,
	};
	return order;
}

void store_model_expect_replay(struct store_model *store, uint64_t job_id,
			       struct replay_order order)
{
	store_model_obtain_job(store, job_id)->order = order;
}

static bool passes_filter(const struct replay_order *order, const struct kept_message *kept)
{
	return (!order->only_odd || kept->entry.body_bytes % 2) &&
	       !(order->excluded_ways & 1U << kept->left_by) &&
	       (order->consumer == NOBODY || order->consumer == kept->consumer) &&
	       kept->left_ms > order->left_after_ms &&
	       (!order->left_before_ms || kept->left_ms < order->left_before_ms);
}

/* Leaves the limit out. */
static bool is_selected(const struct store_model *store, const struct stored_job *job,
			const struct kept_message *kept)
{
	int64_t retain_ms = store->rules.retain_ms[place_destination(job->source)];

	return job->archive_id == job->order.archive_id && kept->number < job->order.end_number &&
	       kept->left_ms > job->started_ms - retain_ms && passes_filter(&job->order, kept);
}

/* An entry that has expired and was then retried can be in an archive twice. */
static const struct kept_message *find_source(const struct store_model *store,
					      const struct stored_job *job,
					      const struct stored_event *event)
{
	const struct stored_archive *archive = archives_find(store, job->archive_id);
	const struct kept_message *found = NULL;

	expect(archive, "message %u is replayed from nowhere", event->number);

	uint64_t emptied_before =
		(archive->is_touched ? archive->before : archive->state).emptied_before;

	array_each(kept, &archive->kept)
		if (kept->entry.id == event->facts.source_id && kept->number >= emptied_before &&
		    is_selected(store, job, kept) &&
		    kept->entry.position > job->last_replayed.entry.position &&
		    (!found || kept->entry.position < found->entry.position))
			found = kept;
	expect(found, "message %u is replayed twice, out of order, or against the filter",
	       event->number);
	return found;
}

static enum store_situation situation_of(const struct stored_job *job)
{
	if (job->target == job->source)
		return SITUATION_REPLAYED_TO_SOURCE;
	if (job->target < QUEUE_COUNT)
		return SITUATION_REPLAYED_TO_QUEUE;
	return place_is_topic(job->target) ? SITUATION_REPLAYED_TO_TOPIC
					   : SITUATION_REPLAYED_TO_SUBSCRIPTION;
}

/* A replay to a topic has an event for each copy. */
static void check_event(struct store_model *store, struct stored_job *job,
			const struct stored_event *event)
{
	struct stored_entry *copy = store_model_touch(store, event->facts.entry_id);
	const struct entry *source = &job->last_replayed.entry;
	bool is_plain = event->to >= FIRST_PLAIN;

	if (source->id != event->facts.source_id ||
	    (!is_plain && place_is_in(event->to, job->last_reached))) {
		const struct kept_message *kept = find_source(store, job, event);

		coverage_count(situation_of(job), true);
		coverage_count(SITUATION_REPLAY_REORDERED,
			       kept->number < job->last_replayed.number);
		job->last_replayed = *kept;
		job->last_reached = 0;
		id_set_add(&job->replayed_numbers, kept->number);
	}
	job->last_reached |= place_bit(event->to);
	expect(event->facts.message_number == source->message_id && copy->id != source->id &&
		       copy->is_persistent == (!is_plain && !(source->flags & ENTRY_EXPORTED)) &&
		       (copy->row.place == NOWHERE || copy->row.priority == source->priority),
	       "message %u is not replayed as it was", event->number);
}

/* Whether the job has got past the message, by its order and its limit. */
static bool is_due(const struct stored_job *job, const struct kept_message *kept)
{
	const struct replay_order *order = &job->order;
	const id_set *numbers = &job->replayed_numbers;
	bool may_be_limited = order->limit && (order->has_mark || job->matched >= order->limit);

	return (job->state == JOB_DONE ||
		kept->entry.position < job->last_replayed.entry.position) &&
	       (!may_be_limited || id_set_overlaps(numbers, kept->number, UINT64_MAX));
}

/* A copy from an earlier replay is skipped if its message is among the matches already. */
static bool may_be_repeat(const struct store_model *store, const struct stored_job *job,
			  const struct stored_archive *archive, const struct kept_message *kept)
{
	const struct archive_state *state = &archive->state;

	for (const struct kept_message *other = archive->kept.items; other < kept; other++)
		if (other->entry.message_id == kept->entry.message_id &&
		    is_selected(store, job, other))
			return kept->is_copy;
	return kept->is_copy &&
	       MAX(state->first_number, state->emptied_before) > job->order.first_number;
}

static void check_nothing_missed(const struct store_model *store, const struct stored_job *job)
{
	const struct stored_archive *archive = archives_find(store, job->archive_id);
	bool is_filtered = false;
	uint64_t missed = 0;

	for (size_t i = archive ? archive->removed_count : 0; archive && i < archive->kept.count;
	     i++) {
		const struct kept_message *kept = &archive->kept.items[i];

		is_filtered |= !passes_filter(&job->order, kept);
		missed += is_selected(store, job, kept) && is_due(job, kept) &&
			  kept->number >= archive->state.emptied_before &&
			  store_model_traces(store, job->source, kept->entry.body_bytes) &&
			  !id_set_has(&job->replayed_numbers, kept->number) &&
			  !may_be_repeat(store, job, archive, kept);
	}
	expect(missed <= job->skipped[SKIP_NO_SUBSCRIBER],
	       "a replay has left out %" PRIu64 " messages", missed);
	coverage_count(SITUATION_REPLAY_FILTERED,
		       job->state == JOB_DONE && job->done && is_filtered);
}

static void check_counts(const struct store_model *store, const struct stored_job *job)
{
	uint64_t counted = job->done - job->done_before;
	uint64_t traced = job->replayed_numbers.count - job->replayed_before;
	unsigned limit = job->order.limit;

	expect(store_model_traces(store, job->source, 0) ? counted == traced : counted >= traced,
	       "a replay counts %" PRIu64 ", and has sent %" PRIu64, counted, traced);
	expect(!limit || job->done <= limit, "a replay has passed its limit");
	expect(job->state != JOB_DONE ||
		       job->done + stored_job_skipped(job) + job->skipped[SKIP_DROPPED] ==
			       job->matched,
	       "a replay does not account for the %" PRIu64 " that it matched", job->matched);
	coverage_count(SITUATION_REPLAY_LIMITED,
		       job->state == JOB_DONE && limit && job->done == limit);
}

void replays_check(struct store_model *store)
{
	array_each(event, &store->new_events)
		if (event->facts.kind == TRACE_REPLAYED)
			check_event(store, store_model_job(store, event->job_id), event);
	array_each(job, &store->jobs) {
		if (!job->is_touched || job->action != JOB_REPLAY)
			continue;
		check_counts(store, job);
		check_nothing_missed(store, job);
	}
}
