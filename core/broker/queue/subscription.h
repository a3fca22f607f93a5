/*
 * Finds and creates a topic's subscriptions. Loop thread.
 * A subscription is a queue of its topic. A durable one has the id `CLIENT:NAME`, or just `NAME`. A
 * function that is given a selector takes ownership of it.
 */
#pragma once

#include "broker/queue/queue.h"

struct subscription_spec {
	struct slice id;
	struct slice client_id;
	bool no_local; /* leaves out what is sent under that client id */
};

struct queue *subscription_find(const struct destination *topic, struct slice id);

/* The client's durable subscription with that id, on the first topic by name that has one. */
struct queue *subscription_find_durable(const struct broker *broker,
					const struct subscription_spec *spec);

/* A durable subscription's name without its client id. Empty for any other queue. */
struct slice subscription_durable_name(const struct queue *queue);

/* Makes a subscription impossible to find by its id. It is a step of queue_delete(). */
void subscription_unregister(const struct queue *queue);

/* Creates a subscription in memory, without storing it. */
struct queue *subscription_restore(struct destination *topic, uint64_t queue_id, bool durable,
				   const struct subscription_spec *spec, struct selector *selector);

/* Creates a subscription that ends with its consumer. A session id other than 0 is its noLocal. */
struct queue *subscription_create_nondurable(struct destination *topic, struct selector *selector,
					     uint64_t unwanted_session_id);

/* Finds or creates the subscription `shared-NAME`, which ends with its last consumer. */
struct queue *subscription_open_shared(struct destination *topic, struct slice name,
				       struct selector *selector, struct status *status);

bool subscription_may_be_durable(const struct destination *topic, struct status *status);

/* Creates and stores a durable subscription, whose id must be unused on the topic. */
struct queue *subscription_create_durable(struct destination *topic,
					  const struct subscription_spec *spec,
					  struct selector *selector);
