/*
 * Dispatch: gives a queue's entries to its consumers round-robin, highest priority first and then
 * oldest first. Loop thread. It runs as a task, so nothing is delivered from inside another call.
 */
#pragma once

#include "broker/queue/queue.h"
#include "broker/queue/queue_cursor.h"

void dispatch_init(struct queue *queue);
void dispatch_free(struct queue *queue);

void dispatch_wake(struct queue *queue);

/* Call when an entry has become deliverable. */
void dispatch_offer(struct queue *queue, const struct entry *entry);

/* Call when an entry has returned from its consumer, or has left the queue. */
void dispatch_settled(struct queue *queue);

/* Call standby_review() after either. The caller owns the cursor. */
void dispatch_add_cursor(struct queue *queue, struct queue_cursor *cursor);
void dispatch_remove_cursor(struct queue *queue, struct queue_cursor *cursor);

/* Puts a cursor back in the rotation. Call when its consumer has room again. */
void dispatch_enable_cursor(struct queue *queue, struct queue_cursor *cursor);

/* Forgets all that dispatch has learnt of the entries. Call when one gets another message. */
void dispatch_rewind(struct queue *queue);

/* Makes every consumer examine again the entries that it skipped, from a position on. */
void dispatch_rewind_to(struct queue *queue, uint64_t position);

/* Whether the cursor has no entry left to receive or to examine, up to any reserved range. */
bool dispatch_has_nothing_for(struct queue *queue, struct queue_cursor *cursor);

/* After a crash, flags as redelivered the entries below the queue's RECORD_DISPATCH_WATERMARKS. */
bool dispatch_recover(struct queue *queue, struct slice record);

/* Deletes the queue's stored watermarks, unless an entry is in flight or held. */
void dispatch_drop_watermarks(struct queue *queue);

/* Whether a pause or a change of owner keeps the queue from delivering. */
bool dispatch_is_held(const struct queue *queue);

/* Drops the indexes by id that cover the position. Call before an entry returns there. */
void dispatch_unindex_from(struct queue *queue, uint64_t position);
