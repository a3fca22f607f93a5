/*
 * Gives a queue's entries to its consumers in turn: highest priority first, then oldest.
 * Loop thread. It runs as a task, so nothing is delivered from inside another call.
 */
#pragma once

#include "broker/queue/queue.h"
#include "broker/queue/queue_cursor.h"

void dispatch_init(struct queue *queue);
void dispatch_free(struct queue *queue);

void dispatch_wake(struct queue *queue);

/* The entry has become offered. */
void dispatch_offer(struct queue *queue, const struct entry *entry);

/* An entry has returned from its consumer, or has gone. */
void dispatch_settled(struct queue *queue);

/* The tap is new, or its consumer has room again. */
void dispatch_enable_cursor(struct queue *queue, struct queue_cursor *cursor);

/* Has every consumer look again at what it turned down. */
void dispatch_rewind(struct queue *queue);
void dispatch_rewind_to(struct queue *queue, uint64_t position);

/* Whether nothing is left that the tap could get, or has yet to look at. */
bool dispatch_has_nothing_for(struct queue *queue, struct queue_cursor *cursor);

/* Flags, after a crash, what the queue's RECORD_DISPATCH_WATERMARKS says may have gone out. */
bool dispatch_recover(struct queue *queue, struct slice record);

/* Deletes its marks from the store, unless a message is out. */
void dispatch_drop_watermarks(struct queue *queue);
