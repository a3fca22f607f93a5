/*
 * Starts a retroactive consumer's new subscription with the retained messages and the history of
 * its topics. Loop thread.
 */
#pragma once

#include "broker/queue/queue.h"

/* `pending` is as for retained_copies_start(). */
void retroactive_fill(struct list *pending, struct queue *subscription);
