#include "admin/policies.h"

#include "admin/call.h"
#include "base/text.h"
#include "broker/broker.h"

const struct policy *admin_view_policy(const struct admin_call *call, struct slice pattern,
				       struct status *status)
{
	const struct policy *policy = policy_find(call->admin->broker, pattern);
	struct slice shown = text_excerpt(pattern);

	if (!policy)
		status_set(status, STATUS_NOT_FOUND,
			   "There is no policy \"%.*s\"; check the pattern, or create it first.",
			   SLICE_ARGS(shown));
	return policy;
}

const struct policy *admin_policy_at(const struct admin_call *call, size_t index)
{
	const struct broker *broker = call->admin->broker;

	return index < broker->policies.count
		       ? broker->policies.items[broker->policies.count - 1 - index]
		       : NULL;
}

bool admin_attribute_is_own(const struct admin_call *call, struct place place,
			    const struct attribute *attribute, const struct policy **policy)
{
	const struct destination *destination =
		registry_find(&call->admin->broker->registry, place.type, place.name);

	*policy = destination ? policies_source(destination, attribute) : NULL;
	return destination && attributes_include(destination->own_attributes, attribute);
}

bool call_put_policy(const struct admin_call *call, struct slice pattern, int scope,
		     struct attribute_change change, struct status *status)
{
	const struct policy *present = policy_find(call->admin->broker, pattern);
	const char *deed = present ? "configured" : "created";

	if (scope < 0)
		scope = present && !change.replaces ? (int)present->scope : POLICY_FOR_BOTH;
	if (!policy_put(call->admin->broker, pattern, (enum policy_scope)scope, change, status))
		return false;
	call_record(call, "Policy \"%.*s\" was %s", SLICE_ARGS(pattern), deed);
	return true;
}

void admin_put_policy(struct admin_call *call, struct slice pattern, int scope,
		      struct attribute_change change, bool *created)
{
	struct status status;

	*created = !admin_view_policy(call, pattern, &status);
	call_finish(call,
		    (change.replaces || !*created) &&
			    call_put_policy(call, pattern, scope, change, &status),
		    &status);
}

void admin_delete_policy(struct admin_call *call, struct slice pattern)
{
	struct broker *broker = call->admin->broker;
	struct status status;
	bool deleted = admin_view_policy(call, pattern, &status) &&
		       policy_delete(broker, policy_find(broker, pattern), &status);

	if (deleted)
		call_record(call, "Policy \"%.*s\" was deleted", SLICE_ARGS(pattern));
	call_finish(call, deleted, &status);
}
