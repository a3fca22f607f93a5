/*
 * One invocation of a management operation: who asks for it, what it leaves in the audit trail, and
 * how it completes. Loop thread.
 *
 * An operation checks, acts and audits in one turn of the loop. An operation that takes a non-const
 * `op` completes `op->request`: at once if refused, and otherwise when the change is durable.
 */
#pragma once

#include "admin/audit/audit.h"
#include "admin/state/admin.h"

/* Owned by the caller, who keeps it alive until `request` completes or is abandoned. */
struct admin_op {
	struct admin *admin;
	struct principal *principal;
	const char *peer;
	struct slice reason; /* the requester's reason, for the audit trail */
	bool is_interactive; /* a person is asking, so even a send is audited */
	/*
	 * Complete `request` in the turn of the change. The caller then awaits the commit itself.
	 */
	bool answers_before_commit;
	/* Optional. An operation that waits before its change checks this after the wait. */
	bool (*precondition)(const struct admin_op *op, struct status *status);
	struct request request;
};

/* Completes the operation as a success, once every change so far is durable. */
void admin_op_await_commit(struct admin_op *op);

/*
 * Checks the requester's right on `ref`, and on each of its members if it is a list of
 * destinations.
 */
bool admin_op_require(const struct admin_op *op, enum right right, struct queue_ref ref,
		      struct status *status);

/* The API token that the requester is using, or NULL. */
const struct api_token *admin_op_token(const struct admin_op *op);

/* The name of the API token that the requester is using, or an empty slice. */
struct slice admin_op_token_name(const struct admin_op *op);

/* The requester, for the trace. The caller releases the result. */
NEVER_NULL struct blob *admin_op_actor(const struct admin_op *op);

/* Adds an audit entry for the requester. Call it in the same turn as the change. */
PRINTF_LIKE(4)
void admin_op_audit(const struct admin_op *op, const char *action, struct audit_subject subject,
		    const char *format, ...);

/* Audits that the property list `attributes` was applied to the object that `label` names. */
void admin_op_audit_attributes(const struct admin_op *op, struct audit_subject subject,
			       const char *label, bool created, struct slice attributes);

/*
 * Completes the operation: with `refusal` at once unless it `succeeded`, else when the change is
 * durable.
 */
void admin_op_finish(struct admin_op *op, bool succeeded, const struct status *refusal);
