/*
 * A transaction: sends that have reserved their room, and deliveries that are held. Loop thread.
 * Nothing of it is stored until it commits, and then all of it joins one batch.
 */
#pragma once

#include "broker/consumer.h"
#include "broker/send.h"

struct held_delivery {
	struct entry_reference entry;
	int64_t redelivery_delay_ms;
	bool failed; /* it was refused, and fails even if the transaction commits */
};

struct transaction {
	struct link link;
	struct session *session;
	struct list sends;
	size_t bytes;
	size_t steps;
	ARRAY_OF(struct held_delivery) held;

	size_t parked; /* its sends that still wait; a commit comes after them */
	bool committing;
	struct request *commit_request;
	struct status *doom; /* why it can only roll back, or NULL */
};

/* Whether it may take one more step, of that size. */
bool transaction_has_room(const struct transaction *transaction, size_t bytes,
			  struct status *status);

/* Takes a send that was just admitted, unless it has no room for it. */
bool transaction_add_send(struct transaction *transaction, struct send *send,
			  struct status *status);
void transaction_hold(struct transaction *transaction, struct held_delivery held);

void transaction_doom(struct transaction *transaction, const struct status *reason);

/* If the client has asked to commit and no send waits any more, ends the transaction. */
void transaction_commit_if_ready(struct transaction *transaction);

/* Ends it. What it held fails for that cause or, without one, returns unblamed. */
void transaction_rollback(struct transaction *transaction, const char *cause);

/* What a transaction, passed as the context, has reserved or holds in a queue. */
struct load transaction_load(const void *context, const struct queue *queue);
