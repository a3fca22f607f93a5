/*
 * A proxy's transactions. Loop thread.
 *
 * A transaction begins a participant on each node that it comes to use. If there is only one, that
 * node commits it alone. With more, this node coordinates a two-phase commit. For XA branches, see
 * proxy_xa.c.
 */
#pragma once

#include "cluster/proxy/pipeline.h"

/* A client's transaction, or this session's work in an XA branch. */
struct proxy_tx {
	struct named named; /* the key; see link/tx_key.h */
	struct link link;
	struct proxy *proxy;
	bool is_xa;
	bool is_indexed;              /* in `txs_by_key` */
	node_set participants;        /* the nodes that were sent FRAME_BEGIN */
	struct status *rollback_only; /* why the commit must fail, or NULL */

	/* Only for XA. */
	node_set enlisted;      /* the participants that the coordinator has been told of */
	size_t pending_calls;   /* that must finish before the next operation is sent */
	bool is_flushed;        /* a FRAME_SYNC has followed all work to the participants */
	bool repeats;           /* the client is replaying work that the branch has: skip it */
	struct status *refusal; /* why a participant could not be begun or enlisted, or NULL */

	char key[];
};

static inline struct proxy_tx *proxy_tx_of(struct transaction *transaction)
{
	return (struct proxy_tx *)transaction;
}

/* Empty for NULL. */
static inline struct slice proxy_tx_key(const struct proxy_tx *tx)
{
	return tx ? tx->named.name : (struct slice){0};
}

/* Frees the key's buffer. */
struct proxy_tx *proxy_tx_create(struct proxy *proxy, struct buffer *key);

/* Creates a transaction that is not XA. */
struct proxy_tx *proxy_tx_create_local(struct proxy *proxy);
void proxy_tx_unindex(struct proxy_tx *tx);
void proxy_tx_free(struct proxy_tx *tx);
void proxy_txs_free(struct proxy *proxy);
bool proxy_txs_use_node(const struct proxy *proxy, unsigned node_index);

/* The functions below bypass the backlog, so call them only from an operation's `attempt`. */

/* Begins a participant on that node if need be. False while work must wait. `tx` may be NULL. */
bool proxy_tx_ensure_participant(struct proxy_tx *tx, unsigned node_index);

/* Takes the next step in enlisting that node in an XA branch. True once it is enlisted. */
bool proxy_xa_enlist(struct proxy_tx *tx, unsigned node_index);

/* True if the operation's XA branch has refused the work or has it already. It is then done. */
bool proxy_tx_skips_op(struct proxy *proxy, const struct proxy_op *op);

void proxy_tx_send_to_participants(struct proxy_tx *tx, struct frame frame,
				   struct proxy_call *call);

/* The first reason is kept. */
void proxy_tx_set_rollback_only(struct proxy_tx *tx, const struct status *reason);

/* Sends the commit, and frees the transaction. */
void proxy_tx_commit(struct proxy_tx *tx, struct proxy_call *call);
