#include "admin/destinations/policies.h"

#include "admin/destinations/queue_views.h"
#include "base/text.h"
#include "broker/broker.h"

/* A user sees the policies that could apply to a destination on which it has a grant. */
static bool is_visible(const struct admin_op *op, const struct policy *policy)
{
	static const int types[] = {[POLICY_FOR_BOTH] = -1,
				    [POLICY_FOR_QUEUES] = DESTINATION_QUEUE,
				    [POLICY_FOR_TOPICS] = DESTINATION_TOPIC};

	return principal_observes_any(op->principal, types[policy->scope],
				      slice_of(policy->pattern));
}

const struct policy *admin_view_policy(const struct admin_op *op, struct slice pattern,
				       struct status *status)
{
	const struct policy *policy = policy_find(op->admin->broker, pattern);
	struct slice shown = text_excerpt(pattern);

	if (policy && is_visible(op, policy))
		return policy;
	if (admin_observes_all(op))
		status_set(status, STATUS_NOT_FOUND,
			   "There is no policy \"%.*s\"; check the pattern, or create it first.",
			   SLICE_ARGS(shown));
	else
		status_set(status, STATUS_NOT_FOUND,
			   "No policy \"%.*s\" applies to the destinations that you are granted; "
			   "check the pattern, or ask an administrator.",
			   SLICE_ARGS(shown));
	return NULL;
}

const struct policy *admin_next_policy(const struct admin_op *op, size_t *index)
{
	const struct broker *broker = op->admin->broker;

	for (; *index < broker->queues->policies.count; ++*index) {
		const struct policy *policy =
			broker->queues->policies.items[broker->queues->policies.count - 1 - *index];

		if (is_visible(op, policy))
			return policy;
	}
	return NULL;
}

bool admin_attribute_is_own(const struct admin_op *op, struct queue_ref ref,
			    const struct attribute *attribute, const struct policy **policy)
{
	const struct destination *destination =
		registry_find(op->admin->broker->registry, ref.type, ref.name);

	*policy = destination ? policies_source(destination, attribute) : NULL;
	return destination && attributes_include(destination->own_attributes, attribute);
}

void admin_put_policy(struct admin_op *op, struct slice pattern, int scope,
		      struct attribute_change change, bool *created)
{
	struct status status;
	const struct policy *present = admin_view_policy(op, pattern, &status);

	*created = !present;
	if (scope < 0)
		scope = present && !change.replaces ? (int)present->scope : POLICY_FOR_BOTH;

	bool keeps_scope = present && scope == (int)present->scope;
	struct blob *before = present ? blob_retain(present->attributes) : NULL;
	bool put =
		(change.replaces || present) &&
		policy_put(op->admin->broker, pattern, (enum policy_scope)scope, change, &status);
	const struct policy *after = policy_find(op->admin->broker, pattern);

	if (put &&
	    (!keeps_scope || !slice_equal(blob_slice(before), blob_slice(after->attributes))))
		admin_op_audit_attributes(
			op, (struct audit_subject){.kind = "policy", .name = pattern},
			label_of_named("Policy", pattern).text, *created, change.properties);
	blob_release(before);
	admin_op_finish(op, put, &status);
}

void admin_delete_policy(struct admin_op *op, struct slice pattern)
{
	struct broker *broker = op->admin->broker;
	struct status status;
	bool deleted = admin_view_policy(op, pattern, &status) &&
		       policy_delete(broker, policy_find(broker, pattern), &status);

	if (deleted)
		admin_op_audit(op, "delete",
			       (struct audit_subject){.kind = "policy", .name = pattern},
			       "%s was deleted", label_of_named("Policy", pattern).text);
	admin_op_finish(op, deleted, &status);
}
