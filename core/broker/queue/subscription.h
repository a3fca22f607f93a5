/*
 * A topic's subscriptions: finding, making and replacing them. Loop thread.
 * A subscription is a queue of its topic. A durable one has the id `CLIENT:NAME`, or just `NAME`.
 */
#pragma once

#include "broker/queue/queue.h"
#include "broker/session/session_state.h"

struct subscription_spec {
	struct slice id;
	struct slice client_id;
	bool no_local; /* leaves out what is sent under that client id */
};

struct queue *subscription_find(const struct destination *topic, struct slice id);

/* Adds one to the topic, without storing it. Takes the selector. */
struct queue *subscription_restore(struct destination *topic, uint64_t queue_id, bool durable,
				   const struct subscription_spec *spec, struct selector *selector);

/* Makes one that lasts as long as its consumer. Takes the selector. */
struct queue *subscription_create_plain(struct destination *topic, struct selector *selector,
					uint64_t unwanted_session_id);

/* Finds or makes one, with the id `shared-NAME`, that lasts as long as any of its consumers. */
struct queue *subscription_open_shared(struct destination *topic, struct slice name,
				       struct selector *selector, struct status *status);

bool subscription_may_be_durable(const struct destination *topic, struct status *status);

/* Makes and stores a durable one, whose id must be free on the topic. Takes the selector. */
struct queue *subscription_create_durable(struct destination *topic,
					  const struct subscription_spec *spec,
					  struct selector *selector);

/*
 * Finds or makes the durable subscription for a consumer. As in JMS, asking for it with another
 * topic, selector or `no_local` replaces it, messages and all. Takes the selector.
 */
struct queue *subscription_open_durable(struct destination *topic, const struct session *session,
					const struct consumer_spec *wish, struct selector *selector,
					struct status *status);

/* Refuses to add a consumer unless it is durable, and either is shared or has no consumer. */
bool subscription_may_join(const struct queue *queue, struct status *status);

/* Deletes a client's durable subscription, or a global one, on whichever topic it is. */
bool subscription_delete_durable(const struct session *session, struct slice name, bool global,
				 struct status *status);

/* Refuses while a job runs on its topic or a prepared branch uses it. */
bool subscription_is_free(const struct queue *queue, struct status *status);

/* The same, and also while a consumer uses it. */
bool subscription_may_delete(const struct queue *queue, struct status *status);
