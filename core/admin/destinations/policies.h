/*
 * Operations on policies. Loop thread. A policy's name is its pattern.
 */
#pragma once

#include "admin/operation/admin_op.h"
#include "broker/queue/policy.h"

/* `scope` is an enum policy_scope, or -1 to leave it out. One that `replaces` may be new. */
void admin_put_policy(struct admin_op *op, struct slice pattern, int scope,
		      struct attribute_change change, bool *created);
void admin_delete_policy(struct admin_op *op, struct slice pattern);

const struct policy *admin_view_policy(const struct admin_op *op, struct slice pattern,
				       struct status *status);

/* The first that the caller may see from `*index` on, most specific first. NULL after the last. */
const struct policy *admin_next_policy(const struct admin_op *op, size_t *index);

/* Where an attribute in force comes from: the destination itself, else that policy or the default.
 */
bool admin_attribute_is_own(const struct admin_op *op, struct queue_ref ref,
			    const struct attribute *attribute, const struct policy **policy);
