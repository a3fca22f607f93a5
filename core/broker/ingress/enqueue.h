/*
 * One message on its way in: admit it, reserve its room, apply it. Loop thread.
 * A plain send admits and applies at once. A transaction reserves, and applies when it commits.
 */
#pragma once

#include "broker/ingress/route.h"
#include "broker/queue/queue.h"

/* What an imported message has been through. */
struct import_state {
	struct blob *provenance;
	uint16_t failures;
	bool seen;
	bool timeless; /* it neither expires nor waits for a time */
};

struct enqueue {
	struct message *message;
	const struct import_state *imported;         /* or NULL */
	struct eviction_observer *eviction_observer; /* or NULL */
	id_set destination_ids;
	struct sender sender;
	struct blob *producer; /* of its sequence, or NULL */
	uint64_t number;
	ARRAY_OF(uint64_t) reserved_queue_ids;
	bool reserved;
};

struct admission {
	bool may_wait;

	/* If set, gives the load that the sender's own transaction has in a queue. */
	struct load (*own_load)(const void *context, const struct queue *queue);
	const void *context;

	/* Results. */
	struct destination *blocker; /* if it is not admitted: where it should wait, or NULL */
	bool polls; /* and that it waits for the broker's resources, which wake no one */
	struct destination *waited_for; /* if it is: a destination that others are waiting for */
};

/* Takes its own reference to the message. Free it whatever the result. */
bool enqueue_init(struct enqueue *enqueue, struct broker *broker, struct address address,
		  struct message *message, struct status *status);

/* Gives back its room, if it reserved any. */
void enqueue_free(struct enqueue *enqueue, struct broker *broker);

/* Whether a send with its sequence has been applied before. */
bool enqueue_is_duplicate(const struct enqueue *enqueue, const struct broker *broker);

/* Checks pauses and limits. The status counts only if there is no blocker. */
bool enqueue_admit(struct enqueue *enqueue, struct broker *broker, struct admission *admission,
		   struct status *status);

/* Directly after it is admitted. */
void enqueue_reserve(struct enqueue *enqueue, struct broker *broker);

/* Works out its route as things stand now. False if one of its destinations has been deleted. */
bool enqueue_route(const struct enqueue *enqueue, struct broker *broker, struct status *status);

/* Forgets the destinations that have been deleted, so that routing it cannot fail. */
void enqueue_drop_deleted(struct enqueue *enqueue, struct broker *broker);

/* Directly after it is admitted or routed. Returns the id of its first entry. */
uint64_t enqueue_apply(const struct enqueue *enqueue, struct broker *broker);

/* Makes a dead letter of a message that could not enter the destination. */
void enqueue_dead_letter(struct destination *destination, struct message *message,
			 const char *cause);
