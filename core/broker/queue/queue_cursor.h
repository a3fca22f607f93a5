/*
 * A consumer's attachment to one queue, and how far it has looked there. Loop thread.
 *
 * For each priority, the consumer has turned down every offered entry before the tap's cursor,
 * except those that were offered again since. So no entry is examined twice unless it has changed.
 */
#pragma once

#include "base/heap.h"
#include "base/list.h"
#include "broker/queue/entry_index.h"

struct queue_cursor {
	struct link in_queue;
	struct link in_consumer;
	struct link turn; /* among the queue's willing taps, or else the consumer's starved ones */
	struct consumer *consumer;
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
