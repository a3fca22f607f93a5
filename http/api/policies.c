/* Routes for policies. */
#include "admin/destinations/policies.h"

#include <microhttpd.h>

#include "http/api/handlers.h"
#include "http/json/output.h"

/* It shows only the attributes that it sets. */
static json_t *policy_json(const struct policy *policy)
{
	return json_pack(
		"{s:o, s:s, s:o}", "pattern", output_text(slice_of(policy->pattern)), "type",
		policy_scope_names[policy->scope], "attributes",
		output_own_attributes(&destination_schema, blob_slice(policy->attributes)));
}

void list_policies(struct exchange *exchange)
{
	size_t limit = input_page_limit(&exchange->query);
	size_t index = input_id_cursor(&exchange->query, 0);
	const struct policy *policy;

	if (!exchange_input_is_valid(exchange))
		return;
	json_t *items = json_array();

	for (; (policy = admin_next_policy(&exchange->call, &index)) &&
	       json_array_size(items) < limit;
	     index++)
		json_array_append_new(items, policy_json(policy));
	reply_json(exchange, MHD_HTTP_OK, output_page(items, output_id(policy ? index : 0)));
}

void show_policy(struct exchange *exchange)
{
	const struct policy *policy =
		admin_view_policy(&exchange->call, exchange->place.name, &exchange->fault);

	if (policy)
		reply_json(exchange, exchange->created ? MHD_HTTP_CREATED : MHD_HTTP_OK,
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
		admin_put_policy(exchange_call(exchange, show_policy), exchange->place.name, scope,
				 (struct attribute_change){buffer_slice(&attributes), replaces},
				 &exchange->created);
	buffer_free(&attributes);
}

void put_policy(struct exchange *exchange)
{
	configure(exchange, true);
}

void change_policy(struct exchange *exchange)
{
	configure(exchange, false);
}

void delete_policy(struct exchange *exchange)
{
	admin_delete_policy(exchange_call(exchange, reply_no_content), exchange->place.name);
}
