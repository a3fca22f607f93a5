/*
 * Opens, shares, replaces and deletes durable subscriptions for sessions. Loop thread. A client has
 * at most one durable subscription of each name, across all topics.
 */
#pragma once

#include "broker/queue/subscription.h"
#include "broker/session/session_state.h"

/*
 * Finds or creates the durable subscription for a consumer. As in JMS, asking for it with another
 * topic, selector or `no_local` replaces it and discards its messages. Takes ownership of
 * `selector`. NULL if refused.
 */
struct queue *subscription_open_durable(struct destination *topic, const struct session *session,
					const struct consumer_spec *consumer_spec,
					struct selector *selector, struct status *status);

/* Refuses a further consumer unless the subscription is durable, and is either shared or unused. */
bool subscription_may_join(const struct queue *queue, struct status *status);

/*
 * Deletes the client's durable subscription of that name, or the global one, on whichever topic it
 * is.
 */
bool subscription_delete_durable(const struct session *session, struct slice name, bool global,
				 struct status *status);
