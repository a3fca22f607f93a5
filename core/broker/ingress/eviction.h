/*
 * Makes room in a queue whose `limit_behavior` removes messages. Loop thread.
 *
 * It happens as a send is applied, so one that is refused or rolled back removes nothing.
 */
#pragma once

#include "broker/queue/queue.h"

/*
 * What a new message has to fit beside. In a queue that evicts, that is only what cannot be
 * removed: dead letters, and what is in flight or held.
 */
struct load eviction_protected_load(const struct queue *queue);

/* Hears of each entry just before it is evicted. */
struct eviction_observer {
	void (*evicting)(struct eviction_observer *observer, const struct entry *entry);
};

/* Removes waiting entries until the load fits or, in a queue that is over its limit, adds nothing.
 * `watch` may be NULL. */
void eviction_make_room(struct queue *queue, struct load wanted,
			struct eviction_observer *observer);
