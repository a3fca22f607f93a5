/*
 * Checks whether a destination or a subscription may be deleted. Loop thread. Each check changes
 * nothing; it returns false and fills in `status` to refuse.
 */
#pragma once

#include "broker/queue/queue.h"

/*
 * Refuses while a job or a prepared branch uses the destination and, without `force`, while it
 * holds messages.
 */
bool destination_may_delete(const struct destination *destination, bool force,
			    struct status *status);

/* Refuses while the subscription has a consumer. */
bool subscription_is_unused(const struct queue *queue, struct status *status);

/* Refuses while a job runs on the topic, or a prepared branch uses the subscription. */
bool subscription_is_free(const struct queue *queue, struct status *status);

/* Combines subscription_is_free() and subscription_is_unused(). */
bool subscription_may_delete(const struct queue *queue, struct status *status);

/* The messages that a deletion would discard, with those that open transactions have sent. */
uint64_t destination_messages_at_stake(const struct destination *destination);
