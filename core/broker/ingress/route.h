/*
 * Routing: finds the queues that get a message, through lists, subscriptions, wildcards, virtual
 * topics and `forward_to`. Loop thread. A route holds pointers, so it is valid only until the
 * broker next changes.
 */
#pragma once

#include "broker/queue/queue.h"

struct route_target {
	struct queue *queue;

	/* For a wildcard subscription, provenance that names the topic; else NULL. */
	struct blob *via;

	/* For a copy in another destination, provenance that names the first one; else NULL. */
	struct blob *sent_to;

	bool is_transient; /* the copy is not stored, even if the message is persistent */
	bool replaces;     /* the topic's retained message, so it needs no room */

	/* Set after routing, if the copy goes into a reserved range and not to the tail. */
	struct reserved_range *range;
};

/* A destination that the message comes to, so that its pause and its limits apply. */
struct route_stop {
	struct destination *destination;
	size_t source;    /* the index of the stop that leads here, or its own */
	bool from_topic;  /* a queue or an MQTT session that gets a topic's copy, and so takes it
			     when paused */
	bool is_left_out; /* by `forward_only` */
	bool is_retained; /* the message takes the place of this topic's retained one */
};

/* A topic of another node, which alone knows its non-durable subscriptions. */
struct remote_topic {
	struct destination *topic;
	struct blob *sent_to; /* as in struct route_target */
};

struct route {
	ARRAY_OF(struct route_stop) stops;
	ARRAY_OF(struct route_target) targets;
	ARRAY_OF(struct remote_topic) remote_topics;

	ARRAY_OF(struct blob *) blobs; /* the provenance that was made for targets */

	bool may_retain;    /* the message is being sent, and is not one that a job moves */
	bool is_redirected; /* `forward_only` has left a destination out */
	struct sender sender;
};

void route_free(struct route *route);
void route_clear(struct route *route);

/*
 * Whether the address is a comma-separated list. Depends only on the address, never on which
 * destinations exist.
 */
bool route_is_list(struct address address);

/* The address of one part of a list. Borrows from `part`. */
struct address route_list_member(const struct broker *broker, struct address list,
				 struct slice part);

/* Refuses the destinations that hold MQTT's backlogs and retained messages. */
bool route_check_not_reserved(struct address address, struct status *status);

/* Whether route_resolve() would find or create the address, which is no list, given the memory. */
bool route_check_target(const struct broker *broker, struct address address, bool is_literal,
			struct status *status);

/* Whether each member of a list could be found or created. */
bool route_check_list(const struct broker *broker, struct address list, struct status *status);

/*
 * Finds or creates the destinations of an address. If any member of a list is refused, none is
 * created, unless it is refused for lack of memory. destination_may_create() explains
 * `is_literal`.
 */
bool route_resolve(struct broker *broker, struct address address, bool is_literal,
		   id_set *destination_ids, struct status *status);

/*
 * Adds the topic's subscriptions, including wildcard ones and MQTT sessions, that want the message.
 * `entry` is a prototype for the selectors to read.
 */
void route_add_subscriptions(struct route *route, struct destination *topic,
			     const struct entry *entry, struct message *message);

/* Adds a queue, whatever its `forward_to` says. */
void route_add_queue(struct route *route, struct destination *queue);

/* Adds every queue that a send to `destination` reaches. No destination is passed twice. */
void route_add_send(struct route *route, struct destination *destination, const struct entry *entry,
		    struct message *message);

/*
 * Adds every queue that any send to `destination` could reach, whatever the selectors. Like such a
 * send, it creates the destinations of `forward_to`.
 */
void route_add_reachable(struct route *route, struct destination *destination);
