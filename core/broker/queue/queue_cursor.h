/*
 * A consumer's attachment to one queue, and how far it has looked there. Loop thread.
 *
 * For each priority, the consumer has turned down every offered entry before the tap's cursor,
 * except those that were offered again since. So no entry is examined twice unless it has changed.
 */
#pragma once

#include "base/heap.h"
#include "base/list.h"
#include "message/entry_index.h"

struct queue;
struct queue_cursor;

/* What a queue knows of a consumer. The session layer embeds it, and fills in the two functions. */
struct recipient {
	bool (*has_room)(const struct recipient *recipient);
	/* Sends the entry, which is ready, and changes its state. */
	void (*deliver)(struct queue_cursor *cursor, struct queue *queue, struct entry *entry,
			struct message *message);

	struct selector *selector; /* on a topic, the subscription has it instead */
	int8_t priority;
	bool exclusive;
	bool pulling;                /* it has asked for one message, and has no prefetch */
	bool by_wildcard;            /* it reaches its queues by a pattern */
	bool remote;                 /* its client is on another node */
	struct list starved_cursors; /* whose queues found it without room */
};

struct queue_cursor {
	struct link in_queue;
	struct link in_consumer;
	struct link in_rotation; /* among the queue's willing taps, or else the consumer's starved
				    ones */
	struct recipient *recipient;
	uint64_t queue_id;
	bool stands_by;     /* and so is in neither of those lists */
	struct list groups; /* that it owns */

	uint64_t positions[PRIORITY_COUNT];
	struct heap offered_again;    /* behind the cursors, in delivery order */
	uint64_t unselected_position; /* the position at an ordered queue's front that it does not
					 select */
};

/* Notes an entry that has just become offered. */
void cursor_offer(struct queue_cursor *cursor, const struct entry *entry);

/* The first offered entry of that priority which the consumer has not turned down. */
struct entry *cursor_candidate(struct queue_cursor *cursor, const struct entry_index *index,
			       unsigned priority);

/* A position before which the consumer has turned down every offered entry of that priority. */
uint64_t cursor_skipped_until(struct queue_cursor *cursor, const struct entry_index *index,
			      unsigned priority);

/* The consumer does not want the candidate. */
void cursor_skip(struct queue_cursor *cursor, const struct entry *entry);

/* Forgets all that was turned down. */
void cursor_rewind(struct queue_cursor *cursor);

/* The same, from that position on. */
void cursor_rewind_to(struct queue_cursor *cursor, uint64_t position);
