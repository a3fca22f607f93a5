/*
 * A transaction: sends that have reserved their room, and deliveries that it holds. Loop thread.
 * Everything that a small commit changes joins one batch, which makes it atomic; pending_commit.h
 * has the others. A local transaction belongs to its session, and an XA transaction to its branch.
 */
#pragma once

#include "broker/ingress/reservation.h"
#include "broker/session/consumer.h"
#include "broker/session/send.h"

/*
 * A commit or prepare that a client has requested. It runs once the transaction has no parked send,
 * and its extension is prepared. `run` is NULL until it is requested.
 */
struct tx_completion {
	void (*run)(struct transaction *transaction);
	struct session *session;
	struct request *request;
	bool prepares; /* an XA prepare, and not a commit */
};

/*
 * The part of a transaction that lies on other nodes. partition/two_phase_commit.h implements it,
 * so that this layer need not know of the cluster.
 */
struct tx_extension {
	const struct tx_extension_ops *ops;

	/* A summary of the remote work, for operators. Filled in by the prepare. */
	uint64_t sends;
	uint64_t acknowledgements;
	id_set used_ids;
};

struct tx_extension_ops {
	/*
	 * Returns true if the remote work is prepared, or has failed to be. Otherwise starts to
	 * prepare it, and calls transaction_complete_if_ready() when that has ended.
	 */
	bool (*prepare)(struct transaction *transaction);

	/* Commit and rollback are called before the local work is committed or rolled back. */
	void (*commit)(struct transaction *transaction);
	void (*roll_back)(struct transaction *transaction, const char *cause,
			  enum return_to return_to);

	/*
	 * Appends the extension's stored form. Returns false, and appends nothing, unless it is
	 * prepared.
	 */
	bool (*encode)(const struct transaction *transaction, struct buffer *out);
	void (*free)(struct tx_extension *extension);
};

struct transaction {
	struct link link; /* in its session's list, if the transaction is local */
	struct broker *broker;

	/* The session whose limits the transaction counts against. NULL once it is prepared. */
	struct session *quota_session;
	struct branch *branch; /* NULL for a local transaction */

	/* A cluster made it for one send to a list, which its client sent outside any transaction.
	 */
	bool is_implicit;

	/* It has committed, so it is in no session's quota, nor in that of prepared ones. */
	bool is_committed;

	enqueue_array enqueues;
	struct reservation reservation;
	size_t bytes;       /* of the messages */
	size_t entry_bytes; /* the memory that its steps take besides */
	ARRAY_OF(struct tx_turn *) turns;
	ARRAY_OF(struct delivery *) held;
	struct load_map held_load; /* by queue */

	/*
	 * An index into `held`. On a rollback, a client redelivers by itself only for the consumers
	 * that have a delivery at or after it.
	 */
	size_t replayed_from;

	/* Sends that flow control has parked, and that a commit must wait for. */
	struct list parked;

	struct tx_completion completion;
	struct tx_extension *extension; /* NULL if all work is on this node */
	struct status *rollback_only;   /* why the transaction cannot commit, or NULL */
};

/* Refuses a further transaction if a session with `open` of them is at its limit. */
bool transaction_check_count(size_t open, struct status *status);

/* NULL if the session has too many. `quota_session` is NULL to restore a prepared transaction. */
struct transaction *transaction_create(struct broker *broker, struct session *quota_session,
				       struct status *status);

/* Frees the transaction, with its reservations and deliveries, and changes no entry. */
void transaction_free(struct transaction *transaction);

/* Moves the transaction from its session's quota to the broker's quota for prepared ones. */
void transaction_leave_session_quota(struct transaction *transaction);

/* Whether the limits allow one more send of that size, or an acknowledgement if `bytes` is 0. */
bool transaction_has_room(const struct transaction *transaction, size_t bytes,
			  struct status *status);

/*
 * Reserves room for an enqueue that was just admitted, and takes over its contents, leaving it
 * zeroed. False, and takes nothing, if the transaction is at a limit.
 */
bool transaction_add(struct transaction *transaction, struct enqueue *enqueue,
		     struct status *status);

/* Takes over a delivery that the client has acknowledged in the transaction. */
void transaction_hold(struct transaction *transaction, struct delivery *delivery);

/* As transaction_hold(), for a delivery that is held already. */
void transaction_add_held(struct transaction *transaction, struct delivery *delivery);

/* Runs the requested completion, unless it still has to wait. That may free the transaction. */
void transaction_complete_if_ready(struct transaction *transaction);

/* False if the transaction is rollback-only, or a destination of its sends has been deleted. */
bool transaction_can_commit(const struct transaction *transaction, struct status *status);

/*
 * Commits the transaction, which the caller must not use again. Sends to a destination that has
 * been deleted are discarded. If the commit is left pending, the later answers of `session`, which
 * may be NULL, wait for it.
 */
void transaction_commit(struct transaction *transaction, struct session *session);

/* Moves the transaction out of every quota, and marks it as committed. */
void transaction_mark_committed(struct transaction *transaction);

/* Applies one acknowledgement of a committed transaction, and frees the delivery. */
void transaction_apply_held(struct transaction *transaction, struct delivery *delivery);

/*
 * Routes one send of a committed transaction, for enqueue_apply(). False if it is a duplicate,
 * which is counted as a discard.
 */
bool transaction_route_send(struct transaction *transaction, struct enqueue *enqueue);

/* Frees one send of the transaction ahead of the others, and leaves it zeroed. */
void transaction_free_send(struct transaction *transaction, struct enqueue *enqueue);

/* The `free_sends` task of all sessions: frees the sends of large rollbacks, a slice at a time. */
size_t transactions_free_sends(struct task *task);

/*
 * Rolls back and frees the transaction. With a `cause`, a failure is counted for each held message;
 * with NULL, none is.
 */
void transaction_rollback(struct transaction *transaction, const char *cause,
			  enum return_to return_to);

static inline bool transaction_holds_room(const struct transaction *transaction)
{
	return transaction->enqueues.count || transaction->held.count;
}

/* The load that a transaction, passed as `context`, has reserved or holds in a queue. */
struct load transaction_load(const void *context, const struct queue *queue);
