/*
 * Compares the events that each batch stores with those that the model expects of it. For each
 * entry they must be the same, in the same order.
 */
#include "sim/world.h"

static enum sim_place as_traced(enum sim_place place)
{
	return place >= FIRST_PLAIN && place != NOWHERE
		       ? place_of_plain(0, place_destination(place))
		       : place;
}

static bool is_traced(const struct world *world, const struct expected_event *expected)
{
	return store_model_traces(&world->store, expected->place, expected->number) ||
	       store_model_traces(&world->store, expected->to, expected->number);
}

static bool fulfils(const struct stored_event *event, const struct expected_event *expected)
{
	enum trace_kind kind = event->facts.kind;
	bool is_by_client = kind <= TRACE_ACKNOWLEDGED;
	bool may_be_by_job = kind >= TRACE_MOVED;

	return expected->kinds & 1U << kind && event->place == as_traced(expected->place) &&
	       event->to == as_traced(expected->to) &&
	       (!event->number || event->number == expected->number) &&
	       event->client == (is_by_client ? expected->client : NOBODY) &&
	       event->job_id == (may_be_by_job ? expected->job_id : 0) &&
	       (kind != TRACE_FAILED || event->cause_hash == slice_hash(SLICE(FAILURE_CAUSE)));
}

/* Removes the entry's next expected event, if this is it. */
static bool take_expected(expected_events *expected, const struct stored_event *event)
{
	for (size_t i = 0; i < expected->count; i++) {
		const struct expected_event *next = &expected->items[i];

		if (next->entry_id != event->facts.entry_id)
			continue;

		bool is_fulfilled = fulfils(event, next);

		if (!is_fulfilled && !next->is_optional)
			return false;
		array_remove(expected, i--);
		if (is_fulfilled)
			return true;
	}
	return false;
}

static bool expects_entry(const expected_events *expected, uint64_t entry_id)
{
	array_each(event, expected)
		if (event->entry_id == entry_id)
			return true;
	return false;
}

/* The model does not see an entry that comes and goes within one step. It must then go. */
static void expect_unseen_departure(struct world *world, const struct model *snapshot,
				    const struct stored_event *event)
{
	struct expected_event departure = {.kinds = 1U << TRACE_EXPIRED | 1U << TRACE_EVICTED |
						    1U << TRACE_DELETED,
					   .entry_id = event->facts.entry_id,
					   .number = event->number,
					   .place = event->to == NOWHERE ? event->place : event->to,
					   .to = NOWHERE};

	expect(event->facts.kind != TRACE_SENT || snapshot->sends[event->number].stage != SEND_NONE,
	       "the trace has message %u, which was refused or rolled back", event->number);
	departure.may_lag = departure.place >= FIRST_PLAIN;
	if (is_traced(world, &departure))
		array_push(&world->overdue, departure);
}

/* The model also leaves it to the broker which returns of a delivery count as failures. */
static void check_unexpected(struct world *world, const struct model *snapshot,
			     const struct stored_event *event)
{
	enum trace_kind kind = event->facts.kind;
	uint64_t id = event->facts.entry_id;

	if (kind == TRACE_FAILED && event->cause_hash != slice_hash(SLICE(FAILURE_CAUSE)))
		return;
	expect((kind == TRACE_SENT || kind == TRACE_REPLAYED || kind == TRACE_RESTORED) &&
		       !model_find(snapshot, id) && !expects_entry(&world->overdue, id),
	       "the trace says that message %u was %s in %s, and the model does not", event->number,
	       trace_kind_names[kind], place_label(event->place));
	expect_unseen_departure(world, snapshot, event);
}

static _Noreturn void fail_for_missing(const struct expected_event *expected)
{
	sim_fail("the trace has missed that message %u was %s in %s", expected->number,
		 trace_kind_names[__builtin_ctz(expected->kinds)], place_label(expected->place));
}

void trace_check_batch(struct world *world, const struct model *snapshot)
{
	expected_events *expected = &world->overdue;
	size_t kept = 0;

	array_each(event, &snapshot->expected)
		if (event->kinds && is_traced(world, event))
			array_push(expected, *event);
	array_each(event, &world->store.new_events)
		if (!take_expected(expected, event))
			check_unexpected(world, snapshot, event);
	array_each(event, expected) {
		if (event->may_lag)
			expected->items[kept++] = *event;
		else if (!event->is_optional)
			fail_for_missing(event);
	}
	expected->count = kept;
}

void trace_check_restart(struct world *world)
{
	for (size_t i = world->overdue.count; i-- > 0;)
		if (!world->overdue.items[i].durable)
			array_remove(&world->overdue, i);
}

/* A broker that stops leaves the entries of a deleted queue to its next start. */
void trace_check_complete(const struct world *world)
{
	bool is_stopping = world->broker->phase == BROKER_STOPPING;

	array_each(event, &world->model.expected)
		if (is_traced(world, event) && !event->is_optional &&
		    !(event->may_lag && is_stopping))
			fail_for_missing(event);
	array_each(event, &world->overdue)
		if (!is_stopping)
			fail_for_missing(event);
}
