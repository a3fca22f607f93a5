/*
 * A transaction: sends that have reserved their room, and deliveries that are held. Loop thread.
 * All that its commit changes joins one batch. A local one belongs to its session, and an XA one
 * to its branch.
 */
#pragma once

#include "broker/session/consumer.h"
#include "broker/session/send.h"

/* A commit or prepare that was asked for. It comes after the sends that still wait. */
struct tx_completion {
	void (*run)(struct transaction *transaction);
	struct session *session;
	struct request *request;
	bool prepares; /* and does not commit */
};

/* Work of a transaction that lies on other nodes. partition/distributed_tx.h has the only kind. */
struct tx_extension {
	const struct tx_extension_ops *ops;

	/* What that work amounts to once it is prepared, for operators. */
	uint64_t sends;
	uint64_t acknowledgements;
	id_set used_ids;
};

struct tx_extension_ops {
	/*
	 * Whether the transaction's conclusion may run. If not, this starts to prepare the work,
	 * and calls transaction_complete_if_ready() when that is done.
	 */
	bool (*prepare)(struct transaction *transaction);
	void (*commit)(struct transaction *transaction);
	void (*roll_back)(struct transaction *transaction, const char *cause,
			  enum return_to return_to);

	/* Adds its stored form. False, and adds nothing, unless it is prepared. */
	bool (*encode)(const struct transaction *transaction, struct buffer *out);
	void (*free)(struct tx_extension *extension);
};

struct transaction {
	struct link link; /* in its session, if it is local */
	struct broker *broker;
	struct session
		*quota_session; /* whose limits it counts against; NULL once it is prepared */
	struct branch *branch;  /* NULL if it is local */

	ARRAY_OF(struct enqueue) enqueues;
	size_t bytes;
	ARRAY_OF(struct delivery *) held;
	size_t replayed_from; /* a consumer with none held from here on has forgotten the rest */

	struct list parked;
	struct tx_completion completion;
	struct tx_extension *extension; /* NULL if all of its work is on this node */
	struct status *rollback_only;   /* why it can only roll back, or NULL */
};

/* Whether a session with that many may have one more. */
bool transaction_check_count(size_t open, struct status *status);

/* NULL if the session has too many. Without a session, it is a prepared one being restored. */
struct transaction *transaction_create(struct broker *broker, struct session *quota_session,
				       struct status *status);

/* Frees it, and changes no entry. */
void transaction_free(struct transaction *transaction);

/* From now on it counts against the broker's limit on prepared transactions, and no session's. */
void transaction_leave_session_quota(struct transaction *transaction);

/* Whether it may take one more step, of that size. */
bool transaction_has_room(const struct transaction *transaction, size_t bytes,
			  struct status *status);

/* Takes what is in a posting that was just admitted, unless it has no room for it. */
bool transaction_add(struct transaction *transaction, struct enqueue *enqueue,
		     struct status *status);
void transaction_hold(struct transaction *transaction, struct delivery *delivery);

void transaction_complete_if_ready(struct transaction *transaction);

bool transaction_can_commit(const struct transaction *transaction, struct status *status);

/* Both of these free it. A destination that has been deleted meanwhile gets nothing. */
void transaction_commit(struct transaction *transaction);

/* What it held fails for that cause or, without one, is not blamed. */
void transaction_rollback(struct transaction *transaction, const char *cause,
			  enum return_to return_to);

static inline bool transaction_holds_room(const struct transaction *transaction)
{
	return transaction->enqueues.count || transaction->held.count;
}

/* Visits each message that it has reserved room for, or holds. */
void transaction_visit_load(const struct transaction *transaction,
			    void (*visit)(void *context, uint64_t queue_id, struct load load),
			    void *context);

/* What a transaction, passed as the context, has reserved or holds in a queue. */
struct load transaction_load(const void *context, const struct queue *queue);
