/*
 * How an operation ends, and what it leaves in the audit trail. Private to admin.
 */
#pragma once

#include "admin/state/admin.h"
#include "broker/queue/policy.h"

/* What a deed was done to. */
struct audit_subject {
	const char *kind;
	struct slice name;
	uint64_t id; /* in place of a name */
};

/* A place without a name is the broker. */
struct audit_subject audit_subject_of(struct queue_ref ref);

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

/* Acts that the definitions share with single operations. They record nothing. */
bool factories_put(const struct admin_op *op, struct slice name, struct slice attributes,
		   bool replace, struct status *status);
void factories_delete(const struct admin_op *op, struct slice name);
struct queue *durable_subscription_put(const struct admin_op *op, struct queue_ref ref,
				       struct slice selector, bool no_local, struct status *status);
bool durable_subscription_check(struct queue_ref ref, struct slice selector, struct status *status);
