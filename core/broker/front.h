/*
 * The front of an ordered queue: its entries that have gone out and not ended, in the order that
 * they went. Loop thread. They go out again in that order, ahead of all others, also after a crash.
 */
#pragma once

#include "base/array.h"
#include "broker/entry.h"

struct consumer;
struct queue;

struct front {
	ARRAY_OF(uint64_t) positions;
	bool stored;
};

/* Whether the queue is ordered. */
bool front_applies(const struct queue *queue);

/* These two do nothing unless the queue is ordered. */
void front_join(struct queue *queue, const struct entry *entry);
void front_leave(struct queue *queue, const struct entry *entry);

/* Forgets it if the queue is no longer ordered. */
void front_review(struct queue *queue);

/*
 * Whether the consumer must wait, since a message sent now could pass one that is yet to fail.
 * One that pulls may take several, because nothing lies in a buffer between.
 */
bool front_blocks(const struct queue *queue, const struct consumer *consumer);

/* The first of its entries that has come back, or NULL. */
struct entry *front_next(const struct queue *queue);

bool front_restore(struct queue *queue, struct slice record);
