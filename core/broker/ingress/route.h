/*
 * Works out which queues get a message. Loop thread.
 * A route holds pointers, so it is good only until the broker next changes.
 */
#pragma once

#include "broker/queue/queue.h"

struct route_target {
	struct queue *queue;
	struct blob *via; /* the trail for its entry, in a wildcard subscription */
};

struct route {
	ARRAY_OF(struct destination *) destinations; /* whose pause and limits apply */
	ARRAY_OF(struct route_target) targets;
	struct sender sender;
};

void route_free(struct route *route);
void route_clear(struct route *route);

/* Whether it is a list. That depends only on the address, never on which destinations exist. */
bool route_is_list(struct address address);

/* The address that one part of a list stands for. */
struct address route_list_member(struct address list, struct slice part);

/* Whether each member of a list could be found or created. */
bool route_check_list(const struct broker *broker, struct address list, struct status *status);

/* Finds or creates the destinations of an address. If one of a list is refused, none is made. */
bool route_resolve(struct broker *broker, struct address address, id_set *destination_ids,
		   struct status *status);

/* Adds the subscriptions, wildcard ones too, that want the message. `entry` is a model. */
void route_add_subscriptions(struct route *route, struct destination *topic,
			     const struct entry *entry, struct message *message);

/* Adds everywhere that a send to the destination goes. */
void route_add_send(struct route *route, struct destination *destination, const struct entry *entry,
		    struct message *message);
