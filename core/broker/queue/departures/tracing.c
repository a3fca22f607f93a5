#include "broker/queue/departures/tracing.h"

#include "broker/trace/trace.h"

bool tracing_covers(enum traced_messages traced, const struct entry *entry)
{
	if (traced != TRACED_PERSISTENT)
		return traced == TRACED_ALL;
	return entry_is_kept_as_persistent(entry) || entry->flags & ENTRY_PERSISTENT;
}

enum traced_messages tracing_of(const struct destination *destination)
{
	return trace_is_on(destination->broker) && !destination->is_unlisted
		       ? (enum traced_messages)destination->attributes.trace
		       : TRACED_NONE;
}

static struct trace_place place_of(const struct queue *queue)
{
	return (struct trace_place){.id = queue->id, .ref = queue_ref_of(queue)};
}

static bool departs(enum trace_kind kind)
{
	return kind == TRACE_ACKNOWLEDGED || kind == TRACE_EXPIRED || kind == TRACE_EVICTED ||
	       kind == TRACE_DEAD_LETTERED || kind == TRACE_MOVED || kind == TRACE_DELETED;
}

static uint16_t attempt_of(enum trace_kind kind, const struct entry *entry)
{
	if (kind == TRACE_DELIVERED)
		return (uint16_t)MIN(entry->failures + 1, UINT16_MAX);
	return kind == TRACE_FAILED ? entry->failures : 0;
}

void tracing_note_in(struct broker *broker, struct trace_place place, const struct entry *entry,
		     struct event event)
{
	struct trace_note note = {
		.facts = {.kind = event.kind,
			  .departs = departs(event.kind) && !event.is_followed,
			  .attempt = attempt_of(event.kind, entry),
			  .priority = entry->priority,
			  .previous_priority = (uint8_t)event.previous_priority,
			  .entry_id = entry->id,
			  .message_number = entry->message_id,
			  .source_id = event.source_id},
		.place = place,
		.to = event.to ? place_of(event.to) : (struct trace_place){0},
		.actor = event.actor,
		.cause = event.cause,
		.message = event.message,
		.given_id = event.given_id,
	};

	trace_add(broker, &note);
}

void tracing_note(const struct queue *queue, const struct entry *entry, struct event event)
{
	if (tracing_covers(tracing_of(queue->destination), entry) ||
	    (event.to && tracing_covers(tracing_of(event.to->destination), entry)))
		tracing_note_in(queue->broker, place_of(queue), entry, event);
}

void tracing_note_at(const struct destination *destination, const struct entry *entry,
		     struct event event)
{
	struct trace_place place = {.id = destination->id,
				    .ref = {.type = destination->type, .name = destination->name}};

	if (tracing_covers(tracing_of(destination), entry))
		tracing_note_in(destination->broker, place, entry, event);
}
