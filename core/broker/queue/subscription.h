/*
 * A topic's subscriptions: finding, making and replacing them. Loop thread.
 * A subscription is a queue of its topic. A durable one has the id `CLIENT:NAME`, or just `NAME`.
 */
#pragma once

#include "broker/queue/queue.h"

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
struct queue *subscription_create_nondurable(struct destination *topic, struct selector *selector,
					     uint64_t unwanted_session_id);

/* Finds or makes one, with the id `shared-NAME`, that lasts as long as any of its consumers. */
struct queue *subscription_open_shared(struct destination *topic, struct slice name,
				       struct selector *selector, struct status *status);

bool subscription_may_be_durable(const struct destination *topic, struct status *status);

/* Makes and stores a durable one, whose id must be free on the topic. Takes the selector. */
struct queue *subscription_create_durable(struct destination *topic,
					  const struct subscription_spec *spec,
					  struct selector *selector);
