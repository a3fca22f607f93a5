/* Policies, which set attributes on the destinations that match a pattern. Loop thread. */
#include "admin/destinations/policies.h"

#include "http/api/resources.h"
#include "http/json/output.h"

/* Shows only the attributes that the policy sets. */
static json_t *policy_json(const struct policy *policy)
{
	return json_pack(
		"{s:o, s:s, s:o}", "pattern", output_text(slice_of(policy->pattern)), "type",
		policy_scope_names[policy->scope], "attributes",
		output_own_attributes(&destination_schema, blob_slice(policy->attributes)));
}

static void list_policies(struct exchange *exchange)
{
	size_t limit = input_page_limit(&exchange->query);
	size_t index = input_id_cursor(&exchange->query, 0);
	const struct policy *policy;

	if (!exchange_input_is_valid(exchange))
		return;
	json_t *items = json_array();

	for (;
	     (policy = admin_next_policy(&exchange->op, &index)) && json_array_size(items) < limit;
	     index++)
		json_array_append_new(items, policy_json(policy));
	reply_json(exchange, MHD_HTTP_OK, output_page(items, output_id(policy ? index : 0)));
}

static void show_policy(struct exchange *exchange)
{
	const struct policy *policy =
		admin_view_policy(&exchange->op, exchange->target.ref.name, &exchange->fault);

	if (policy)
		reply_json(exchange, exchange->handler.created ? MHD_HTTP_CREATED : MHD_HTTP_OK,
			   policy_json(policy));
	else
		reply_refusal(exchange, &exchange->fault);
}

static void configure(struct exchange *exchange, bool replaces)
{
	int scope = input_choice(&exchange->fields, "type", policy_scope_names, -1);
	struct buffer attributes = {0};

	input_attributes(&exchange->fields, "pattern type", &attributes);
	if (exchange_input_is_valid(exchange))
		admin_put_policy(exchange_admin_op(exchange, show_policy),
				 exchange->target.ref.name, scope,
				 (struct attribute_change){.properties = buffer_slice(&attributes),
							   .replaces = replaces},
				 &exchange->handler.created);
	buffer_free(&attributes);
}

static void put_policy(struct exchange *exchange)
{
	configure(exchange, true);
}

static void change_policy(struct exchange *exchange)
{
	configure(exchange, false);
}

static void delete_policy(struct exchange *exchange)
{
	admin_delete_policy(exchange_admin_op(exchange, reply_no_content),
			    exchange->target.ref.name);
}

static bool policy_etag(const struct exchange *exchange, struct buffer *configuration)
{
	const struct policy *policy =
		admin_view_policy(&exchange->op, exchange->target.ref.name, &(struct status){0});

	if (!policy)
		return false;
	buffer_add_byte(configuration, (uint8_t)policy->scope);
	buffer_add(configuration, blob_slice(policy->attributes));
	return true;
}

static const struct shape shapes[] = {
	{"PolicyType", .words = policy_scope_names},
	{"Policy", .fields = "pattern:string type:PolicyType attributes:Attributes"},
	{"PolicyChange", .fields = "type~PolicyType +AttributeChange"},
};

static const struct http_route routes[] = {
	{"GET", "policies", list_policies, SOMEWHERE(OBSERVE),
	 .summary = "List the policies, most specific first.", .parameters = PAGED,
	 .item = "Policy"},
	{"GET", "policies/{name}", show_policy, SOMEWHERE(OBSERVE),
	 .summary = "Show a policy. A policy's name is its pattern.", .response = "Policy",
	 .etag = policy_etag},
	{"PUT", "policies/{name}", put_policy, ADMIN,
	 .summary = "Create a policy, or replace its attributes. `type` limits it to `queue` or "
		    "`topic`.",
	 .body = "PolicyChange", .response = "Policy", MAY_CREATE, .owner = &main_slot_owner,
	 .needs_barrier = true, .etag = policy_etag},
	{"PATCH", "policies/{name}", change_policy, ADMIN,
	 .summary = "Change some attributes of a policy.", .body = "PolicyChange",
	 .response = "Policy", .audited = true, .owner = &main_slot_owner, .needs_barrier = true,
	 .etag = policy_etag},
	{"DELETE", "policies/{name}", delete_policy, ADMIN, .summary = "Delete a policy.",
	 .audited = true, .owner = &main_slot_owner, .etag = policy_etag},
};

const struct http_resource policies_resource = {
	.routes = routes,
	.route_count = COUNT_OF(routes),
	.shapes = shapes,
	.shape_count = COUNT_OF(shapes),
};
