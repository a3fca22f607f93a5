/*
 * Puts one message into the queues that its address routes to. Loop thread.
 *
 * The steps are admit (check pauses and limits), reserve (see reservation.h) and apply (append the
 * entries). A plain send admits and applies at once. A transacted send admits and reserves, and
 * applies at the commit. The steps share `broker->route`, so nothing else may be routed between two
 * steps that must follow each other directly.
 */
#pragma once

#include "broker/ingress/route.h"
#include "broker/queue/queue.h"

/* The history that an imported message brings with it. */
struct import_state {
	struct blob *provenance;
	uint16_t failures;
	bool seen;
	bool timeless; /* ignore the message's expiry and delivery time */

	/* For a dead letter that never entered its destination: that destination, and why. */
	const struct destination *refused_by;
	const char *cause;
};

/* What the trace says of a send, besides its message. Each member may be NULL or 0. */
struct send_origin {
	struct blob *actor;
	struct blob *given_id; /* the producer's id, if a schedule has taken it off the message */
	uint64_t schedule_id;  /* that has fired */
};

struct enqueue {
	struct message *message;
	const struct import_state *imported;         /* may be NULL */
	struct eviction_observer *eviction_observer; /* may be NULL */
	id_set destination_ids;
	struct sender sender;
	struct send_origin origin;
	struct blob *producer; /* with `number`, the send id; NULL if the send has none */
	uint64_t number;

	/*
	 * After enqueue_spill(), `message` is only the head, and the store has the whole under this
	 * id.
	 */
	uint64_t spilled_id;
	uint32_t spilled_body_bytes;

	uint64_t record_id; /* of its RECORD_UNAPPLIED_SEND, or 0 */
};

typedef ARRAY_OF(struct enqueue) enqueue_array;

struct admission {
	bool may_wait;

	/*
	 * May be NULL. Returns the load that the sender's own transaction has in a queue. Waiting
	 * cannot free that room.
	 */
	struct load (*own_load)(const void *context, const struct queue *queue);
	const void *context;

	/* Set by enqueue_admit(). */

	/* If not admitted: the destination to park the send at, or NULL to refuse it. */
	struct destination *blocker;

	/* The send is blocked by memory or disk, which wake no one, so the caller polls. */
	bool polls;

	/* If admitted: a destination on the route that has parked sends, or NULL. */
	struct destination *waited_for;
};

/* Makes `blocker` the place where the send waits, and logs why, once a minute for each code. */
void admission_wait_at(struct admission *admission, struct destination *blocker,
		       const struct status *cause);

/*
 * Resolves the address as route_resolve() does, and retains the message. Call enqueue_free() even
 * if this fails.
 */
bool enqueue_init(struct enqueue *enqueue, struct broker *broker, struct address address,
		  bool is_literal, struct message *message, struct status *status);

void enqueue_free(struct enqueue *enqueue);

/*
 * Moves the message's content to the store. The caller must call cache_release_spill() in the end.
 */
void enqueue_spill(struct enqueue *enqueue, struct broker *broker);

/* What one copy of the message counts against a queue's limits. */
struct load enqueue_load(const struct enqueue *enqueue);

/* Whether a send with the same send id has already been applied. */
bool enqueue_is_duplicate(const struct enqueue *enqueue, const struct broker *broker);

/*
 * Routes the message, and checks pauses and limits. On false, either `admission->blocker` is set or
 * `status` holds the refusal.
 */
bool enqueue_admit(struct enqueue *enqueue, struct broker *broker, struct admission *admission,
		   struct status *status);

/* A destination that a send names. NULL if it has been deleted. */
struct destination *enqueue_require_destination(const struct broker *broker, uint64_t id,
						struct status *status);

/* Fills in `broker->route` for the message. False if one of its destinations has been deleted. */
bool enqueue_route(const struct enqueue *enqueue, struct broker *broker, struct status *status);

/* Drops deleted destinations, counting each as a discard, so that enqueue_route() cannot fail. */
void enqueue_drop_deleted(struct enqueue *enqueue, struct broker *broker);

/*
 * Appends the entries. Call directly after enqueue_admit() or enqueue_route(). Returns the id of
 * the first entry.
 */
uint64_t enqueue_apply(const struct enqueue *enqueue, struct broker *broker);

/*
 * Appends a message that the broker has made or kept to one subscription, whatever its pause and
 * limits, and without touching `broker->route`. While the broker is short of memory or disk, it
 * takes the place of the oldest. `via` names the message's topic, or is NULL.
 */
void enqueue_offer(struct queue *subscription, struct message *message, struct blob *via);

/*
 * Dead-letters a message that could not enter `destination`, or discards it if that has no
 * dead-letter queue.
 */
void enqueue_dead_letter(struct destination *destination, struct message *message,
			 struct blob *actor, const char *cause);
