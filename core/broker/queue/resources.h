/*
 * The broker-wide limits on memory and disk. Loop thread.
 */
#pragma once

#include "broker/queue/queue.h"
#include "broker/runtime/broker_state.h"

/*
 * The memory that backlogs take: entries, their destinations and consumers, and uncommitted sends.
 */
uint64_t resources_memory_bytes(const struct broker *broker);

/* All memory that clients make the process hold: backlogs, messages, buffers and connections. */
uint64_t resources_total_memory_bytes(const struct broker *broker);

/*
 * Whether there is memory to read and deliver the entry's message. If not, the queue's dispatch is
 * run again shortly.
 */
bool resources_may_deliver(struct queue *queue, const struct entry *entry);

/* Whether that many more entries would fit within the memory limit. */
bool resources_have_room(const struct broker *broker, uint64_t entries);

/* Leaves out what can give way; see departures/pruning.h. */
bool resources_disk_is_full(const struct broker *broker, uint64_t more_bytes);

/* The room that has to be freed for the store to stay a margin away from the disk's limits. */
uint64_t resources_disk_need_bytes(const struct broker *broker);

/* Whether the memory limit blocks sends to the queue. */
bool resources_memory_is_full(const struct queue *queue);

/*
 * Whether the limits let the queue take the message. A queue without a backlog is exempt from the
 * memory limit, so that a slow consumer stops only its own producers.
 */
bool resources_admit(const struct queue *queue, const struct message *message,
		     struct status *status);

/* Starts the task that has the store reclaim space whenever the disk is short of it. */
void resources_watch(struct broker *broker);

/* Whether a client may make the broker create another destination, subscription or consumer. */
bool resources_admit_object(const struct broker *broker, struct status *status);
