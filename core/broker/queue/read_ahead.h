/*
 * Reads messages back from the store before dispatch needs them. Loop thread.
 *
 * A queue has one read at a time. A read covers what the consumer can take at once, and beyond that
 * only what fits the queue's share of the cache, so that it is still there when it is wanted.
 */
#pragma once

#include "broker/queue/queue.h"
#include "broker/queue/queue_cursor.h"

/*
 * Starts to read the entry's message, which the cache lacks, and those that the consumer will want
 * after it. Dispatch runs when the read ends. The queue must have no read in progress.
 */
void read_ahead(struct queue *queue, const struct queue_cursor *cursor, const struct entry *entry,
		enum need need);

/* As read_ahead(), for an entry that the index found: reads the bodies of its next hits. */
void read_ahead_hits(struct queue *queue, const struct queue_cursor *cursor,
		     const struct entry *entry, struct id_index *index);

/* As read_ahead(), to extend an id index: reads the heads of entries in any state. */
void read_ahead_for_index(struct queue *queue, const struct queue_cursor *cursor,
			  const struct entry *entry);

/* Abandons the read in progress, and gives up the queue's share of the cache. */
void read_ahead_stop(struct queue *queue);
