/*
 * Works out which queues get a message. Loop thread.
 * A route holds pointers, so it is good only until the broker next changes.
 */
#pragma once

#include "base/id_set.h"
#include "broker/entry.h"
#include "broker/message.h"

struct broker;
struct destination;
struct queue;

struct route_target {
	struct queue *queue;
	struct blob *via; /* the trail for its entry, in a wildcard subscription */
};

struct route {
	ARRAY_OF(struct destination *) destinations; /* whose pause and limits apply */
	ARRAY_OF(struct route_target) targets;
};

void route_free(struct route *route);
void route_clear(struct route *route);

/* Whether it gets copies from other topics: a wildcard topic, or a virtual topic's queue. */
bool route_is_follower(const struct destination *destination);

/*
 * Finds or creates the destinations of an address. A name with commas is a list, unless a
 * destination has that very name. If one of a list is refused, none is created.
 */
bool route_resolve(struct broker *broker, struct address address, id_set *destination_ids,
		   struct status *status);

/* Adds the subscriptions, wildcard ones too, that want the message. `entry` is a model. */
void route_add_subscriptions(struct route *route, struct destination *topic,
			     const struct entry *entry, struct message *message);

/* Adds everywhere that a send to the destination goes. */
void route_add_send(struct route *route, struct destination *destination, const struct entry *entry,
		    struct message *message);
