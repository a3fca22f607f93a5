/*
 * An event in a message's life, as it is noted and as it is read back. Any thread.
 */
#pragma once

#include "base/blob.h"
#include "message/message.h"

/* Stored: never renumber. */
enum trace_kind {
	TRACE_SENT,
	TRACE_DELIVERED,
	TRACE_FAILED,
	TRACE_ACKNOWLEDGED,
	TRACE_EXPIRED,
	TRACE_EVICTED,
	TRACE_DEAD_LETTERED,
	TRACE_MOVED,
	TRACE_COPIED,
	TRACE_EDITED,
	TRACE_REPRIORITIZED,
	TRACE_DELETED,
	TRACE_RESTORED,
	TRACE_REPLAYED,
	TRACE_KIND_COUNT,
};

extern const char *const trace_kind_names[];

/* A queue or a topic. A page spells each out once, and finds it again by its id. */
struct trace_place {
	uint64_t id; /* 0 for none */
	struct queue_ref ref;
};

/* What all events have, in either form. */
struct trace_facts {
	enum trace_kind kind;
	bool departs; /* the entry leaves its queue with this event */
	uint16_t attempt;
	uint8_t priority;
	uint8_t previous_priority;
	uint64_t entry_id;
	uint64_t message_number; /* the message's id in the store */
	/* The entry that a copy or a firing was made from, or the message that an edit replaced. */
	uint64_t source_id;
};

/* Borrows everything. */
struct trace_note {
	struct trace_facts facts;
	struct trace_place place;
	struct trace_place to;
	struct blob *actor;            /* may be NULL */
	const char *cause;             /* may be NULL */
	const struct message *message; /* if it is given, the event can be found by its ids */
	struct slice given_id;         /* stands for the message's id, unless it is empty */
};

/* Borrows its slices. */
struct trace_event {
	struct trace_facts facts;
	int64_t at_ms;
	struct queue_ref place;
	struct queue_ref to; /* has no name if there is none */
	struct slice actor;
	struct slice cause;
	bool has_ids;
	struct slice message_id; /* empty if the broker assigns it */
	struct slice correlation_id;
};
