/*
 * The limits of a non-durable subscription's backlog. Loop thread.
 *
 * The backlog is what waits in the subscription. It leaves out what the subscriber holds and what
 * transactions have reserved, and a send is admitted while it is below the limits. So neither a
 * large message nor a large transaction, of a producer or of the subscriber, waits for itself.
 */
#pragma once

#include "broker/ingress/queue_limits.h"
#include "broker/queue/queue.h"

/* The time from a send that a subscription holds up to the check of its subscriber's progress. */
enum {
	BACKLOG_CHECK_MS = 1000
};

static inline bool backlog_is_limited(const struct queue *queue)
{
	return queue->subscription.id && !queue->durable;
}

/* What the queue does at any of its limits. */
enum limit_behavior backlog_limit_behavior(const struct queue *queue);

/* The queue's entries that are neither in flight nor held. */
struct load backlog_of(const struct queue *queue);

/* The limit at which a non-durable subscription that does not evict takes no further send. */
struct limit_violation backlog_check_limits(const struct queue *queue);

/* Call before an entry is appended. Time with nothing to take does not count as a stall. */
void backlog_note_arrival(struct queue *queue);

/* Call when a consumer takes or acknowledges one of the queue's messages. */
void backlog_note_progress(struct queue *queue);

/* Call when the queue holds up or refuses a send. Has a non-durable one checked for a stall. */
void backlog_note_blocking(const struct queue *queue);
