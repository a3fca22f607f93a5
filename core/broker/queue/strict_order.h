/*
 * Strict order, for queues with the attribute `ordered`. Loop thread.
 *
 * It lists the entries that were delivered and are still in the queue, in the order of their
 * delivery. They are redelivered in that order, ahead of all others, even after a crash.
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

/* Add an entry when it is delivered, and remove it when it leaves. No-ops unless ordered. */
void strict_order_add(struct queue *queue, const struct entry *entry);
void strict_order_remove(struct queue *queue, const struct entry *entry);

/* Call before an entry is put back at its old position, which the stored list may still have. */
void strict_order_drop_stale(struct queue *queue);

/* Drops the list if the queue is no longer ordered. Call after the attributes have changed. */
void strict_order_review(struct queue *queue);

/*
 * Whether the consumer must wait, since a message sent now could overtake one that may yet fail. A
 * consumer that pulls may take several, because it has no prefetch buffer.
 */
bool strict_order_blocks(const struct queue *queue, const struct recipient *recipient);

/* The first listed entry that is ready again, or NULL. */
struct entry *strict_order_next(const struct queue *queue);

bool strict_order_restore(struct queue *queue, struct slice record);
