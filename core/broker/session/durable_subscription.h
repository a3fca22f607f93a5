/*
 * How sessions open, share, replace and delete durable subscriptions. Loop thread.
 */
#pragma once

#include "broker/queue/subscription.h"
#include "broker/session/session_state.h"

/*
 * Finds or makes the durable subscription for a consumer. As in JMS, asking for it with another
 * topic, selector or `no_local` replaces it, messages and all. Takes the selector.
 */
struct queue *subscription_open_durable(struct destination *topic, const struct session *session,
					const struct consumer_spec *request,
					struct selector *selector, struct status *status);

/* Refuses to add a consumer unless it is durable, and either is shared or has no consumer. */
bool subscription_may_join(const struct queue *queue, struct status *status);

/* Deletes a client's durable subscription, or a global one, on whichever topic it is. */
bool subscription_delete_durable(const struct session *session, struct slice name, bool global,
				 struct status *status);
