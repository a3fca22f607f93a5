/*
 * Requires the events of a batch to tell of exactly the changes that it makes to the rows of
 * persistent entries: played forward from an entry's old row, they must give its new one.
 */
#include "sim/stored/batch_check.h"

enum {
	UNKNOWN = -1
};

/* What the events so far say of an entry. */
struct told_state {
	enum sim_place place;
	int priority;
	int failures;
	uint64_t cause_hash; /* if it has just become a dead letter */
	bool has_arrived;
	bool has_events;
};

static bool is_birth(enum trace_kind kind)
{
	return kind == TRACE_SENT || kind == TRACE_REPLAYED || kind == TRACE_RESTORED;
}

static void arrive(struct told_state *state, const struct stored_event *event)
{
	bool is_new = event->facts.kind == TRACE_SENT;

	state->place = event->to == NOWHERE ? event->place : event->to;
	state->failures = is_new ? 0 : UNKNOWN;
	state->cause_hash = event->facts.kind == TRACE_DEAD_LETTERED ? event->cause_hash : 0;
	state->has_arrived = true;
}

static void follow(struct told_state *state, const struct stored_event *event)
{
	const struct trace_facts *facts = &event->facts;
	const char *name = trace_kind_names[facts->kind];

	state->has_events = true;
	expect(state->place == (is_birth(facts->kind) ? NOWHERE : event->place),
	       "message %u is %s in %s, where it was not", event->number, name,
	       place_label(event->place));
	if (is_birth(facts->kind) || event->to != NOWHERE)
		arrive(state, event);
	else if (facts->departs)
		state->place = NOWHERE;
	if (facts->kind == TRACE_DELIVERED || facts->kind == TRACE_FAILED) {
		expect(state->failures == UNKNOWN || facts->attempt == state->failures + 1,
		       "message %u is %s in attempt %u, after %d failures", event->number, name,
		       facts->attempt, state->failures);
		state->failures = facts->attempt - (facts->kind == TRACE_DELIVERED);
	}
	if (facts->kind == TRACE_REPRIORITIZED) {
		expect(state->priority == UNKNOWN || facts->previous_priority == state->priority,
		       "message %u did not have the priority that the trace says", event->number);
		state->priority = facts->priority;
	}
}

static bool is_traced_throughout(const struct store_model *store, const struct stored_entry *entry,
				 unsigned number)
{
	place_set places = entry->visited | place_bit(entry->before.place);

	for (enum sim_place place = 0; place < PLACE_COUNT; place++)
		if (place_is_in(place, places) && !store_model_traces(store, place, number))
			return false;
	return true;
}

static void compare(const struct stored_entry *entry, const struct told_state *told,
		    unsigned number)
{
	const struct stored_row *before = &entry->before;
	const struct stored_row *row = stored_entry_row(entry);

	expect(told->place == row->place, "message %u is in %s, and the trace leaves it in %s",
	       number, place_label(row->place), place_label(told->place));
	expect(told->has_events || before->place != NOWHERE || !entry->visited,
	       "message %u has come and gone, and the trace has missed that", number);
	coverage_count(SITUATION_ROW_EXPLAINED, told->has_events);
	if (row->place == NOWHERE)
		return;
	expect(told->priority == UNKNOWN || told->priority == (int)row->priority,
	       "the trace has missed a change to the priority of message %u", number);
	expect(told->failures == UNKNOWN || told->failures == (int)row->failures,
	       "message %u has %u failures, and the trace has %d", number, row->failures,
	       told->failures);
	expect(!told->cause_hash || told->cause_hash == row->cause_hash,
	       "the trace has the wrong cause for dead letter %u", number);
	expect(told->has_arrived || !before->queue_id || before->position == row->position,
	       "the trace has missed a move of message %u within its queue", number);
}

static void check_entry(const struct store_model *store, const struct stored_entry *entry)
{
	const struct stored_row *before = &entry->before;
	unsigned number = store_model_number(store, stored_entry_row(entry)->message_id);
	struct told_state told = {.place = before->place, .priority = UNKNOWN, .failures = UNKNOWN};

	if (before->place != NOWHERE) {
		told.priority = (int)before->priority;
		told.failures = (int)before->failures;
	}
	array_each(event, &store->new_events)
		if (event->facts.entry_id == entry->id)
			number = event->number;
	if (!is_traced_throughout(store, entry, number))
		return;
	array_each(event, &store->new_events)
		if (event->facts.entry_id == entry->id)
			follow(&told, event);
	compare(entry, &told, number);
}

void rows_check(struct store_model *store)
{
	array_each(event, &store->new_events) {
		struct stored_entry *entry = store_model_touch(store, event->facts.entry_id);

		entry->is_persistent |= event->facts.kind == TRACE_SENT &&
					store->sends[event->number].persistent &&
					event->place < FIRST_PLAIN && !place_is_topic(event->place);
	}
	array_each(entry, &store->touched)
		if ((*entry)->is_persistent)
			check_entry(store, *entry);
}
