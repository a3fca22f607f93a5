/*
 * How an operation ends, and what it leaves in the log. Private to admin.
 */
#pragma once

#include "admin/admin.h"
#include "broker/policy.h"

/* Records what the caller did. */
PRINTF_LIKE(2) void call_record(const struct admin_call *call, const char *format, ...);

/* Answers with the refusal unless `succeeded`; else once all that has changed is durable. */
void call_finish(struct admin_call *call, bool succeeded, const struct status *refusal);

/* The acts of operations that the definitions share. */
bool call_configure(const struct admin_call *call, struct place place,
		    struct attribute_change change, struct status *status);
bool call_put_policy(const struct admin_call *call, struct slice pattern, int scope,
		     struct attribute_change change, struct status *status);
bool call_put_factory(const struct admin_call *call, struct slice name, struct slice attributes,
		      bool replace, struct status *status);
bool call_put_subscription(const struct admin_call *call, struct place place, struct slice selector,
			   bool *created, struct status *status);
bool call_check_subscription(struct place place, struct slice selector, struct status *status);
