#include "sim/stored/search_check.h"

#include <inttypes.h>

#include "sim/messages.h"
#include "sim/roll.h"
#include "sim/stored/batch_check.h"

typedef ARRAY_OF(struct stored_event) event_list;

static bool are_equal(const struct stored_event *a, const struct stored_event *b)
{
	return a->facts.kind == b->facts.kind && a->facts.entry_id == b->facts.entry_id &&
	       a->facts.attempt == b->facts.attempt && a->facts.source_id == b->facts.source_id &&
	       a->at_ms == b->at_ms && a->place == b->place && a->to == b->to &&
	       a->client == b->client && a->job_id == b->job_id && a->cause_hash == b->cause_hash;
}

static size_t count_equal(const event_list *events, const struct stored_event *wanted)
{
	size_t count = 0;

	array_each(event, events)
		count += are_equal(event, wanted);
	return count;
}

static bool may_be_found(const struct search_check *check, const struct stored_event *event)
{
	const struct stored_event *sample = &check->sample;

	if (event->at_ms < check->started_ms - check->store->rules.limits.trace_ms)
		return false;
	if (check->kind == SEARCH_DEPARTURES)
		return event->facts.departs && event->place == sample->place;
	if (check->kind == SEARCH_ENTRY_ID)
		return event->facts.message_number == sample->facts.message_number;

	unsigned number = store_model_number(check->store, event->facts.message_number);

	return number == sample->number || send_correlated_number(number) == sample->number;
}

/* A search stores its own broker's events first, but cannot wait for another node's. */
static bool is_in_reach(const struct search_check *check, const struct stored_event *event)
{
	bool is_earlier = (size_t)(event - check->store->events.items) < check->events_before ||
			  (check->is_alone && event->at_ms < check->started_ms);

	return is_earlier && may_be_found(check, event) && event_is_stored(check->store, event);
}

/* A message is found by its producer's ids for as long as an event that has them is kept. */
static bool has_ids_in_reach(const struct search_check *check, uint64_t message_number)
{
	array_each(event, &check->store->events)
		if (event->has_ids && event->facts.message_number == message_number &&
		    is_in_reach(check, event))
			return true;
	return false;
}

/* `later` counts the events after this one that the search may find. */
static bool must_be_found(const struct search_check *check, const struct stored_event *event,
			  size_t later)
{
	if (!is_in_reach(check, event))
		return false;
	if (check->kind == SEARCH_DEPARTURES)
		return check->is_alone && later < check->wanted_count;
	if (check->kind == SEARCH_ENTRY_ID)
		return event->facts.entry_id == check->sample.facts.entry_id;
	return has_ids_in_reach(check, event->facts.message_number);
}

static void check_order(const event_list *found, const event_list *possible)
{
	size_t matched = 0;

	array_each(event, possible)
		matched += matched < found->count && are_equal(event, &found->items[matched]);
	expect(matched == found->count, "a search of the trace gives its events out of order");
}

static void compare(const struct search_check *check, const event_list *found)
{
	const struct store_model *store = check->store;
	event_list possible = {0};
	event_list required = {0};

	for (size_t i = store->events.count; i-- > 0;) {
		if (must_be_found(check, &store->events.items[i], possible.count))
			array_push(&required, store->events.items[i]);
		if (may_be_found(check, &store->events.items[i]))
			array_insert(&possible, 0, store->events.items[i]);
	}
	array_each(event, found)
		expect(count_equal(found, event) <= count_equal(&possible, event),
		       "a search of the trace finds message %u %s, which it should not",
		       event->number, trace_kind_names[event->facts.kind]);
	array_each(event, &required) {
		expect(count_equal(found, event) >= count_equal(&required, event),
		       "a search of the trace does not find message %u %s", event->number,
		       trace_kind_names[event->facts.kind]);
		expect(check->search.since_ms && check->search.since_ms <= event->at_ms,
		       "the trace reaches further back than a search says");
	}
	if (check->is_alone)
		check_order(found, &possible);
	array_free(&possible);
	array_free(&required);
}

static void on_done(struct trace_search *search)
{
	struct search_check *check = CONTAINER_OF(search, struct search_check, search);
	event_list found = {0};

	sim_trace("the search finds %zu events", search->events.count);
	expect(!search->is_damaged && !search->truncated, "a search of the trace is cut short");
	array_each(event, &search->events)
		array_push(&found, event_convert(check->store, *event));
	compare(check, &found);
	coverage_count(SITUATION_FOUND_BY_MESSAGE_ID + check->kind, found.count);
	array_free(&found);
	search_check_cancel(check);
}

static void start(struct search_check *check, struct broker *broker)
{
	const struct stored_event *sample = &check->sample;
	struct buffer id = {0};

	if (check->kind == SEARCH_DEPARTURES) {
		sim_trace("search for the departures of %s", place_label(sample->place));
		trace_search_departures(&check->search, broker, place_named(sample->place),
					NEVER_MS, check->wanted_count);
		return;
	}
	if (check->kind == SEARCH_ENTRY_ID)
		buffer_printf(&id, "%" PRIu64, sample->facts.entry_id);
	else
		send_add_id(&id, sample->number);
	sim_trace("search for %s", buffer_string(&id));
	trace_search_id(&check->search, broker, buffer_slice(&id));
	buffer_free(&id);
}

void search_check_start(struct search_check *check, const struct store_model *store,
			struct broker *broker, uint64_t *dice)
{
	if (check->store || !store->events.count)
		return;

	const struct stored_event *sample =
		&store->events.items[roll(dice, (unsigned)store->events.count)];

	*check = (struct search_check){.search.done = on_done,
				       .store = store,
				       .kind = roll(dice, SEARCH_DEPARTURES + 1),
				       .sample = *sample,
				       .events_before = store->events.count,
				       .started_ms = broker_now_ms(broker),
				       .is_alone = !broker->ownership.cluster};
	check->wanted_count = 1 + roll(dice, 8);
	if (!sample->number || sample->place >= FIRST_PLAIN)
		check->kind = SEARCH_ENTRY_ID;
	start(check, broker);
}

void search_check_cancel(struct search_check *check)
{
	trace_search_free(&check->search);
	*check = (struct search_check){0};
}
