/*
 * Makes room in a queue whose `limit_behavior` removes messages. Loop thread.
 *
 * It happens as a send is applied, so one that is refused or rolled back removes nothing.
 */
#pragma once

#include "broker/queue.h"

/* A dead-letter queue never evicts, whatever its attributes say. */
bool eviction_applies(const struct queue *queue);

/* Removes waiting entries until the load fits or, in a queue that is over its limit, adds nothing.
 */
void eviction_make_room(struct queue *queue, struct load wanted);
