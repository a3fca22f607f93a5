/*
 * Starts a retroactive consumer's new subscription with the history of its topics. Loop thread.
 */
#pragma once

#include "broker/queue/queue.h"

void retroactive_fill(struct queue *subscription);
