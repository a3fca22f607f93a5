/*
 * Makes room in a queue whose `limit_behavior` removes messages. Loop thread.
 *
 * Eviction happens only as a send is applied, so a send that is refused or rolled back evicts
 * nothing.
 */
#pragma once

#include "broker/queue/queue.h"

/*
 * The load that a new message must fit beside. In a queue that evicts, this is only what cannot be
 * evicted: dead letters, and entries that are in flight or held. In a subscription that evicts it
 * is nothing, so that one subscriber never holds up the others. In any other queue it is
 * everything, including reservations.
 */
struct load eviction_protected_load(const struct queue *queue);

/* Is notified of each entry just before it is evicted. */
struct eviction_observer {
	void (*evicting)(struct eviction_observer *observer, const struct entry *entry);
};

/*
 * Evicts waiting entries until `wanted` fits. A queue that is already over its limit is only kept
 * from growing. `observer` may be NULL.
 */
void eviction_make_room(struct queue *queue, struct load wanted,
			struct eviction_observer *observer);

/*
 * As queue_fill_range(), with the eviction that it needs. If later entries are waiting, the new one
 * is not the newest, and may itself be evicted.
 */
void eviction_fill_range(struct queue *queue, struct reserved_range *range, struct entry *entry);

/* Discards the entry that would be evicted first, if there is one, whatever the queue's limits. */
void eviction_discard_one(struct queue *queue);
