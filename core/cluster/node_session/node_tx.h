/*
 * The transactions of a node session. Loop thread.
 * Each is either the whole of a client's transaction, or one participant of a distributed one.
 */
#pragma once

#include "broker/session/transaction.h"
#include "cluster/node_session/node_session.h"

/* Maps the proxy's key (see link/tx_key.h) to a transaction of the broker. */
struct node_tx {
	struct named named;
	struct link link;
	struct transaction *transaction;
	char key[];
};

node_frame_handler node_tx_begin;
node_frame_handler node_tx_commit;
node_frame_handler node_tx_rollback;

struct node_tx *node_tx_find(const struct node_session *node_session, struct slice key);

/*
 * Finds the transaction that a frame names; NULL if it names none. If that transaction is gone,
 * this replies to the frame and returns false.
 */
bool node_tx_resolve(struct node_session *node_session, const struct frame *frame,
		     struct transaction **transaction);

/* Frees only the mapping, not the broker's transaction. */
void node_tx_free(struct node_session *node_session, struct node_tx *node_tx);

/* Rolls back and frees the transaction. A prepare that was waiting on it votes to abort. */
void node_tx_abort(struct node_session *node_session, struct node_tx *node_tx, const char *cause,
		   enum return_to return_to);

/* Sets and returns the refusal for a key that names no transaction. */
const struct status *node_tx_missing_status(struct status *status);
