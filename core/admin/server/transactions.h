/*
 * Views of XA branches, and the heuristic decisions that an operator can force on them. Loop
 * thread. The branches of the cluster's own distributed transactions are hidden.
 */
#pragma once

#include "admin/operation/admin_op.h"
#include "broker/api/xa.h"

struct transaction_view {
	uint64_t id;
	struct xid xid;
	const char *state;
	const char *user;
	const char *client_id;
	const char *forced_by; /* the operator who forced it, or NULL */
	int64_t started_ms;
	int64_t prepared_ms;
	size_t sends;
	size_t acknowledgements;
	ARRAY_OF(struct queue_ref) destinations;
};

/* Returns false to end the list. */
typedef bool transaction_item(void *context, const struct transaction_view *view);

/* Lists the XA branches in order of id, from `first_id` on. */
void admin_list_transactions(const struct admin_op *op, uint64_t first_id, transaction_item *item,
			     void *context);
bool admin_view_transaction(const struct admin_op *op, uint64_t id, transaction_item *item,
			    void *context, struct status *status);

void admin_force_transaction(struct admin_op *op, uint64_t id, bool commit);

/* Forgets a branch that was forced or aborted, on behalf of a transaction manager that is gone. */
void admin_forget_transaction(struct admin_op *op, uint64_t id);
