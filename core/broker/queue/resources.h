/*
 * The broker's own limits on memory and disk. Loop thread.
 */
#pragma once

#include "broker/queue/queue.h"
#include "broker/runtime/broker_state.h"

/* What is counted against the limit on memory. */
uint64_t resources_memory_bytes(const struct broker *broker);

/* Whether so many more entries would fit within that limit. */
bool resources_have_room(const struct broker *broker, uint64_t entries);

bool resources_disk_is_full(const struct broker *broker, uint64_t more_bytes);

/* Whether the limit on memory holds back sends to the queue. */
bool resources_memory_is_full(const struct queue *queue);

/*
 * Whether the queue may take the message. One without a backlog may go on at the limit on memory,
 * so that a slow consumer stops its own producers and no others.
 */
bool resources_admit(const struct queue *queue, const struct message *message,
		     struct status *status);

/* From now on, tells the store whenever room is short. */
void resources_watch(struct broker *broker);
