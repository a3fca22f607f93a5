/*
 * Whether a destination or a subscription may be deleted now. Loop thread.
 * Each check returns false and fills in `status` to refuse.
 */
#pragma once

#include "broker/queue/queue.h"

/* Refuses while a job or a prepared branch uses it and, without `force`, while it holds messages.
 */
bool destination_may_delete(const struct destination *destination, bool force,
			    struct status *status);

/* Refuses while the subscription has a consumer. */
bool subscription_is_unused(const struct queue *queue, struct status *status);

/* Refuses while a job runs on its topic or a prepared branch uses it. */
bool subscription_is_free(const struct queue *queue, struct status *status);

/* The same, and also while a consumer uses it. */
bool subscription_may_delete(const struct queue *queue, struct status *status);
