/*
 * The front of an ordered queue: its entries that have gone out and not ended, in the order that
 * they went. Loop thread. They go out again in that order, ahead of all others, also after a crash.
 */
#pragma once

#include "base/array.h"
#include "message/entry.h"

struct recipient;
struct queue;

struct strict_order {
	ARRAY_OF(uint64_t) positions;
	bool stored;
};

/* Whether the queue is ordered. */
bool strict_order_applies(const struct queue *queue);

/* These two do nothing unless the queue is ordered. */
void strict_order_add(struct queue *queue, const struct entry *entry);
void strict_order_remove(struct queue *queue, const struct entry *entry);

/* Forgets it if the queue is no longer ordered. */
void strict_order_review(struct queue *queue);

/*
 * Whether the consumer must wait, since a message sent now could pass one that is yet to fail.
 * One that pulls may take several, because nothing lies in a buffer between.
 */
bool strict_order_blocks(const struct queue *queue, const struct recipient *recipient);

/* The first of its entries that has come back, or NULL. */
struct entry *strict_order_next(const struct queue *queue);

bool strict_order_restore(struct queue *queue, struct slice record);
