#include "http/json/rights_json.h"

#include "broker/queue/policy.h"
#include "http/json/output.h"
#include "message/grants/variables.h"
#include "message/mqtt/names.h"

static json_t *grant_json(const struct grant *grant)
{
	json_t *rights = json_array();

	for (enum right right = 0; grantable_names[right]; right++)
		if (grant->rights & 1U << right)
			json_array_append_new(rights, json_string(right_names[right]));
	return json_pack("{s:s, s:s, s:o}", "pattern", grant->pattern, "type",
			 policy_scope_names[grant->type + 1], "rights", rights);
}

json_t *grants_json(const struct rights *rights)
{
	json_t *grants = rights->has_grants ? json_array() : json_null();

	array_each(grant, &rights->grants)
		json_array_append_new(grants, grant_json(grant));
	return grants;
}

json_t *rights_add_json(json_t *object, const struct rights *rights)
{
	output_set(object, "role", json_string(role_names[rights->role]));
	output_set(object, "grants", grants_json(rights));
	return object;
}

static void refuse_observe(const struct input *input)
{
	json_t *rights = input_value(input, "rights");

	for (size_t i = 0; i < json_array_size(rights); i++)
		if (slice_is(input_slice(json_array_get(rights, i)), right_names[RIGHT_OBSERVE]))
			input_fail(input,
				   "Every grant includes observe, so leave it out. A viewer's "
				   "grant has only a pattern, as in --grant '=orders.>'.");
}

static void read_grant(const struct input *input, struct rights *rights)
{
	refuse_observe(input);

	struct slice pattern = input_string(input, "pattern");
	unsigned granted = input_value(input, "rights")
				   ? ~input_excluded(input, "rights", grantable_names)
				   : 0;
	int type = input_choice(input, "type", policy_scope_names, POLICY_FOR_BOTH) - 1;

	input_allow(input, "pattern type rights");
	if (!pattern.data)
		input_fail(input, "Each grant must be such as {\"pattern\": \"orders.>\", "
				  "\"rights\": [\"send\"]}.");
	else if (input->fault->code == STATUS_OK &&
		 name_check(pattern, "A grant's pattern", input->fault) &&
		 grant_variables_check(pattern, input->fault) &&
		 mqtt_check_not_filter(pattern, input->fault))
		rights_add_grant(rights, pattern, type, granted);
}

struct rights rights_read_json(const struct input *fields)
{
	const json_t *grants = input_value(fields, "grants");
	struct rights rights = {(enum role)input_choice(fields, "role", role_names, ROLE_VIEWER),
				.has_grants = grants};

	if (grants && !json_is_array(grants))
		input_fail(fields, "grants must be a list, or null for every destination.");
	for (size_t i = 0; i < json_array_size(grants); i++)
		read_grant(&(struct input){.object = json_array_get(grants, i),
					   .prefix = "grants.",
					   .fault = fields->fault},
			   &rights);
	return rights;
}
