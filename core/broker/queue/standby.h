/*
 * Decides which of a queue's consumers are active, and which stand by. Loop thread.
 * An exclusive consumer is active alone; without one, the first `max_active_consumers` are.
 */
#pragma once

#include "broker/queue/queue.h"

/* Call after a cursor was added or removed, or the attributes have changed. */
void standby_review(struct queue *queue);
