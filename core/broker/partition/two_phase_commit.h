/*
 * A transaction whose work lies on several nodes. Loop thread.
 *
 * Each node keeps its part as a transaction of its own. The pact belongs to one more, at its home.
 * To commit or prepare it, the home has each part sealed: the part becomes a branch that its node
 * may no longer roll back by itself, and the node hands over its records. The home stores all of
 * them, with a verdict for each, in one database transaction. Every node hears of the verdicts, and
 * a part's owner carries its own out, or finds it when it takes over.
 */
#pragma once

#include "broker/session/transaction.h"

struct participant {
	/* Until it is stored. */
	uint64_t epoch; /* of its node */
	uint64_t session_id;
	struct blob *key; /* by which that session knows it */

	uint64_t id; /* of its branch, from when it is asked to seal */
	unsigned slot;
};

enum distributed_tx_stage {
	DISTRIBUTED_TX_OPEN,
	DISTRIBUTED_TX_PREPARING,
	DISTRIBUTED_TX_STORED, /* or on its way there */
};

struct distributed_tx {
	struct tx_extension extension;
	ARRAY_OF(struct participant) participants;
	enum distributed_tx_stage stage;
	bool prepare_finished; /* so its conclusion may run */
	void *prepare_round;   /* the envoy's */
};

/* NULL if all of the transaction's work is on this node. */
static inline struct distributed_tx *distributed_tx_of(const struct transaction *transaction)
{
	return transaction->extension
		       ? CONTAINER_OF(transaction->extension, struct distributed_tx, extension)
		       : NULL;
}

/* Adds a part, unless the transaction has it. */
void distributed_tx_enlist(struct transaction *transaction, uint64_t epoch, uint64_t session_id,
			   struct slice key);

/* Forgets the parts, which have been dealt with. */
void distributed_tx_clear(struct distributed_tx *distributed);

/* Stored: never renumber. */
enum decision_kind {
	DECISION_PREPARED, /* it is prepared */
	DECISION_COMMIT,
	DECISION_ROLLBACK,
};

struct decision {
	enum decision_kind kind;
	const char *cause; /* of a rollback, as for transaction_rollback() */
	enum return_to return_to;
};

/* Puts a verdict on each part in the journal. */
void distributed_tx_put_decisions(struct journal *journal, const struct distributed_tx *distributed,
				  struct decision decision);

/* Takes what the record of a prepared branch holds of it. False on damage. */
bool distributed_tx_restore(struct transaction *transaction, struct slice bytes);

/* Makes a part of a local transaction. If that is refused, the transaction is rolled back. */
struct branch *participant_prepare(struct transaction *transaction, uint64_t id,
				   uint64_t distributed_id, struct status *status);

/* Ends a part without a verdict. */
void participant_roll_back(struct branch *participant, const char *cause, enum return_to return_to);

bool decision_follow(struct broker *broker, const struct record *record, bool deleted);

/* After it has begun to serve more slots. */
bool decisions_apply_pending(struct broker *broker);
