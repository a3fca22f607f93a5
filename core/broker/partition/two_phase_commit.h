/*
 * Two-phase commit, for a transaction whose work lies on several nodes. Loop thread.
 *
 * Each node does its part as a local transaction, and is a participant. The coordinator has one
 * more transaction, whose extension is the `struct distributed_tx` that lists the participants.
 *
 * 1. Prepare. The coordinator asks each participant to prepare. The participant's transaction
 *    becomes a prepared branch, and it votes yes by sending the coordinator its records.
 *
 * 2. Decide. The coordinator stores the records of all participants, with a decision for each, in
 *    one database transaction. That is the commit point. It fails if a participant's node has
 *    been fenced, or has withdrawn its vote.
 *
 * Every node reads the decisions from the changelog, and each participant applies its own. If its
 * node has failed, the node that takes over its slots does. For an XA prepare, the stored decision
 * is DECISION_PREPARED, and the transaction manager's decision replaces it later.
 *
 * This file has the state and the stored forms. The messages between nodes are in core/cluster.
 */
#pragma once

#include "broker/session/transaction.h"

struct participant {
	/* The node session that does the work. Not stored, so zero after a restart. */
	uint64_t epoch; /* of the participant's node */
	uint64_t session_id;
	struct blob *key; /* the transaction's key in that session */

	uint64_t id; /* the id of the participant's branch, assigned with the request to prepare */
	unsigned slot;
};

enum distributed_tx_stage {
	DISTRIBUTED_TX_OPEN,
	DISTRIBUTED_TX_PREPARING,

	/* The decision has been handed to the store, and may not be durable yet. */
	DISTRIBUTED_TX_STORED,
};

struct distributed_tx {
	struct tx_extension extension;
	ARRAY_OF(struct participant) participants;
	enum distributed_tx_stage stage;

	/* The first phase has succeeded or failed, so the transaction's completion may run. */
	bool prepare_finished;
	void *prepare_round; /* the cluster's state while it collects votes, or NULL */
};

/* The coordinator's state. NULL if all of the transaction's work is on this node. */
static inline struct distributed_tx *distributed_tx_of(const struct transaction *transaction)
{
	return transaction->extension
		       ? CONTAINER_OF(transaction->extension, struct distributed_tx, extension)
		       : NULL;
}

/* Coordinator: adds a participant, unless it is already enlisted. Copies `key`. */
void distributed_tx_enlist(struct transaction *transaction, uint64_t epoch, uint64_t session_id,
			   struct slice key);

/* Frees the list of participants. */
void distributed_tx_clear(struct distributed_tx *distributed);

/* Stored: never renumber. */
enum decision_kind {
	DECISION_PREPARED, /* in doubt: the XA transaction manager has yet to decide */
	DECISION_COMMIT,
	DECISION_ROLLBACK,
};

struct decision {
	enum decision_kind kind;
	const char *cause; /* for a rollback; see transaction_rollback() */
	enum return_to return_to;
};

/* Coordinator: puts a decision record for each participant in the journal. */
void distributed_tx_put_decisions(struct journal *journal, const struct distributed_tx *distributed,
				  struct decision decision);

/* Coordinator: restores the extension from a prepared branch's record. False if it is damaged. */
bool distributed_tx_restore(struct transaction *transaction, struct slice bytes);

/*
 * Participant: turns a local transaction into a prepared branch. On a no vote, rolls the
 * transaction back and returns NULL.
 */
struct branch *participant_prepare(struct transaction *transaction, uint64_t id,
				   uint64_t distributed_id, struct status *status);

/* Participant: rolls back and frees a branch without a stored decision. */
void participant_roll_back(struct branch *participant, const char *cause, enum return_to return_to);

/*
 * Participant: handles a decision record from the changelog. Applies it if the participant is on
 * this node, and otherwise keeps it pending. False if it is damaged.
 */
bool decision_handle_record(struct broker *broker, const struct record *record, bool deleted);

/*
 * Participant: applies the decisions that were waiting, and rolls back each stored branch that has
 * none. Call after taking over slots. False if a record is damaged.
 */
bool decisions_apply_pending(struct broker *broker);
