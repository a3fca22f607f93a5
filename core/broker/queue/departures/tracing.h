/*
 * Notes what happens to a queue's entries in the trace, as far as the attribute `trace` asks for
 * it. Loop thread. Call in the turn of the change, while the entry is valid.
 */
#pragma once

#include "broker/queue/queue.h"
#include "broker/trace/trace_event.h"

/* What a caller knows of an event, besides the entry and its queue. Borrows everything. */
struct event {
	enum trace_kind kind;
	struct blob *actor;
	const char *cause;
	const struct queue *to;        /* the event is traced if either queue asks for that */
	const struct message *message; /* lets a search for the producer's ids find the entry */
	uint64_t source_id;            /* see struct trace_facts */
	struct slice given_id;         /* see struct trace_note */
	unsigned previous_priority;
	bool is_followed; /* by the event with which the entry leaves */
};

bool tracing_covers(enum traced_messages traced, const struct entry *entry);

/* The messages that are traced in the destination, given the broker's settings. */
enum traced_messages tracing_of(const struct destination *destination);

void tracing_note(const struct queue *queue, const struct entry *entry, struct event event);

/* For an entry that reached no queue of the destination. */
void tracing_note_at(const struct destination *destination, const struct entry *entry,
		     struct event event);

/* For an entry whose queue has been deleted. The caller has checked that it is covered. */
void tracing_note_in(struct broker *broker, struct trace_place place, const struct entry *entry,
		     struct event event);
