/*
 * How an operation ends, and what it leaves in the audit trail. Private to admin.
 */
#pragma once

#include "admin/audit/audit.h"
#include "admin/state/admin.h"

/* Who asks. The asker owns it. */
struct admin_op {
	struct admin *admin;
	struct principal *principal;
	const char *peer;
	struct slice reason; /* why; goes into the audit trail */
	bool by_hand;        /* a person asks, so even a send is audited */
	/* It is answered in the turn of the change, and the asker then awaits the commit itself. */
	bool answers_before_commit;
	struct request request;
};

/* Answers the call's request once all that has changed is durable. */
void admin_op_await_commit(struct admin_op *op);

/* An operation's route checks the right on its own place; see route.h. This is for any other. */
bool admin_op_require(const struct admin_op *op, enum right right, struct queue_ref ref,
		      struct status *status);

/* Logins. */

/* The API token with which the caller acts, or NULL. */
const struct api_token *admin_op_token(const struct admin_op *op);

/* The name of the token with which the caller acts, or nothing. */
struct slice admin_op_token_name(const struct admin_op *op);

/* Records what the caller did, in the same turn as it is done. */
PRINTF_LIKE(4)
void admin_op_audit(const struct admin_op *op, const char *action, struct audit_subject subject,
		    const char *format, ...);

/* Records that attributes, a list of properties, were given to what `label` names. */
void admin_op_audit_attributes(const struct admin_op *op, struct audit_subject subject,
			       const char *label, bool created, struct slice attributes);

/* Answers with the refusal unless `succeeded`; else once all that has changed is durable. */
void admin_op_finish(struct admin_op *op, bool succeeded, const struct status *refusal);
