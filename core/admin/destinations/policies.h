/*
 * Operations on policies. Loop thread. A policy is identified by its pattern.
 */
#pragma once

#include "admin/operation/admin_op.h"
#include "broker/queue/policy.h"

/*
 * `scope` is an enum policy_scope, or -1 if not given. With `change.replaces`, a missing policy is
 * created.
 */
void admin_put_policy(struct admin_op *op, struct slice pattern, int scope,
		      struct attribute_change change, bool *created);
void admin_delete_policy(struct admin_op *op, struct slice pattern);

const struct policy *admin_view_policy(const struct admin_op *op, struct slice pattern,
				       struct status *status);

/*
 * The first policy from `*index` on that the requester may see, most specific first, or NULL. The
 * caller increments `*index` to go on.
 */
const struct policy *admin_next_policy(const struct admin_op *op, size_t *index);

/*
 * Whether the destination sets the attribute itself. If not, the value in force comes from
 * `*policy`, or is the default if that is NULL.
 */
bool admin_attribute_is_own(const struct admin_op *op, struct queue_ref ref,
			    const struct attribute *attribute, const struct policy **policy);
