/*
 * How an operation ends, and what it leaves in the audit trail. Private to admin.
 */
#pragma once

#include "admin/admin.h"
#include "broker/queue/policy.h"

/* What a deed was done to. */
struct subject {
	const char *kind;
	struct slice name;
	uint64_t id; /* in place of a name */
};

/* A place without a name is the broker. */
struct subject subject_of_place(struct queue_ref place);

/* The name of the token with which the caller acts, or nothing. */
struct slice call_token_name(const struct admin_call *call);

/* Records what the caller did, in the same turn as it is done. */
PRINTF_LIKE(4)
void call_record(const struct admin_call *call, const char *action, struct subject subject,
		 const char *format, ...);

/* Records that attributes, a list of properties, were given to what `label` names. */
void call_record_attributes(const struct admin_call *call, struct subject subject,
			    const char *label, bool created, struct slice attributes);

/* Answers with the refusal unless `succeeded`; else once all that has changed is durable. */
void call_finish(struct admin_call *call, bool succeeded, const struct status *refusal);

/* Acts that the definitions share with single operations. They record nothing. */
bool call_put_factory(const struct admin_call *call, struct slice name, struct slice attributes,
		      bool replace, struct status *status);
void call_delete_factory(const struct admin_call *call, struct slice name);
struct queue *call_put_subscription(const struct admin_call *call, struct queue_ref place,
				    struct slice selector, bool no_local, struct status *status);
bool call_check_subscription(struct queue_ref place, struct slice selector, struct status *status);
