#include "admin/policies.h"

#include "admin/call.h"
#include "admin/views.h"
#include "base/text.h"
#include "broker/broker.h"

/* A user sees the policies that can apply to a destination that it is granted. */
static bool is_visible(const struct admin_call *call, const struct policy *policy)
{
	static const int types[] = {[POLICY_FOR_BOTH] = -1,
				    [POLICY_FOR_QUEUES] = DESTINATION_QUEUE,
				    [POLICY_FOR_TOPICS] = DESTINATION_TOPIC};

	return principal_observes_any(call->principal, types[policy->scope],
				      slice_of(policy->pattern));
}

const struct policy *admin_view_policy(const struct admin_call *call, struct slice pattern,
				       struct status *status)
{
	const struct policy *policy = policy_find(call->admin->broker, pattern);
	struct slice shown = text_excerpt(pattern);

	if (policy && is_visible(call, policy))
		return policy;
	if (admin_observes_all(call))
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

const struct policy *admin_next_policy(const struct admin_call *call, size_t *index)
{
	const struct broker *broker = call->admin->broker;

	for (; *index < broker->queues->policies.count; ++*index) {
		const struct policy *policy =
			broker->queues->policies.items[broker->queues->policies.count - 1 - *index];

		if (is_visible(call, policy))
			return policy;
	}
	return NULL;
}

bool admin_attribute_is_own(const struct admin_call *call, struct queue_ref place,
			    const struct attribute *attribute, const struct policy **policy)
{
	const struct destination *destination =
		registry_find(call->admin->broker->registry, place.type, place.name);

	*policy = destination ? policies_source(destination, attribute) : NULL;
	return destination && attributes_include(destination->own_attributes, attribute);
}

void admin_put_policy(struct admin_call *call, struct slice pattern, int scope,
		      struct attribute_change change, bool *created)
{
	struct status status;
	const struct policy *present = admin_view_policy(call, pattern, &status);

	*created = !present;
	if (scope < 0)
		scope = present && !change.replaces ? (int)present->scope : POLICY_FOR_BOTH;

	bool keeps_scope = present && scope == (int)present->scope;
	struct blob *before = present ? blob_retain(present->attributes) : NULL;
	bool put =
		(change.replaces || present) &&
		policy_put(call->admin->broker, pattern, (enum policy_scope)scope, change, &status);
	const struct policy *after = policy_find(call->admin->broker, pattern);

	if (put &&
	    (!keeps_scope || !slice_equal(blob_slice(before), blob_slice(after->attributes))))
		call_record_attributes(call, (struct subject){"policy", .name = pattern},
				       label_of_named("Policy", pattern).text, *created,
				       change.properties);
	blob_release(before);
	call_finish(call, put, &status);
}

void admin_delete_policy(struct admin_call *call, struct slice pattern)
{
	struct broker *broker = call->admin->broker;
	struct status status;
	bool deleted = admin_view_policy(call, pattern, &status) &&
		       policy_delete(broker, policy_find(broker, pattern), &status);

	if (deleted)
		call_record(call, "delete", (struct subject){"policy", .name = pattern},
			    "%s was deleted", label_of_named("Policy", pattern).text);
	call_finish(call, deleted, &status);
}
