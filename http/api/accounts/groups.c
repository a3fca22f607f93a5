/*
 * The rights of a directory's or an identity provider's groups: /groups. Loop thread.
 */

#include "admin/accounts/groups.h"
#include "http/api/resources.h"
#include "http/json/output.h"
#include "http/json/rights_json.h"

struct sought_group {
	struct slice name;
	bool ignores_case;
};

/* LDAP matches names in any case. The identity provider and PAM do not. */
static bool is_same_group(void *context, const char *name)
{
	const struct sought_group *sought = context;

	return sought->ignores_case ? slice_is_any_case(sought->name, name)
				    : slice_is(sought->name, name);
}

/* The role that the settings give to the group's members, besides its stored rights, or null. */
static json_t *settings_role_json(const struct settings *settings, struct slice name)
{
	struct sought_group sought = {.name = name,
				      .ignores_case = settings_use_source(settings, SOURCE_LDAP)};
	struct user_groups membership = {0};

	user_groups_find_role(&membership, settings, is_same_group, &sought);
	return membership.has_role ? json_string(role_names[membership.role]) : json_null();
}

static json_t *settings_groups_json(const struct settings *settings)
{
	json_t *groups = json_array();

	for (enum role role = ROLE_COUNT; role-- > 0;) {
		struct slice rest = groups_of_role(settings, role);

		for (struct slice name; group_next(&rest, &name);)
			json_array_append_new(groups,
					      json_pack("{s:o, s:s}", "name", output_text(name),
							"role", role_names[role]));
	}
	return groups;
}

static json_t *group_json(const struct settings *settings, const struct stored_group *group)
{
	json_t *json = rights_add_json(json_pack("{s:o}", "name", output_text(group->named.name)),
				       &group->rights);

	output_set(json, "settings_role", settings_role_json(settings, group->named.name));
	output_set(json, "created_at", output_time(group->created_ms));
	return json;
}

static void list_groups(struct exchange *exchange)
{
	const struct settings *settings = exchange->op.admin->settings;
	json_t *items = json_array();

	array_each(group, &auth_groups(exchange->op.admin->auth)->all)
		json_array_append_new(items, group_json(settings, *group));
	reply_paged(exchange, json_pack("{s:o, s:o}", "items", items, "from_settings",
					settings_groups_json(settings)));
}

static void show_group(struct exchange *exchange)
{
	const struct stored_group *group =
		admin_view_group(&exchange->op, exchange->target.ref.name, &exchange->fault);

	if (exchange_input_is_valid(exchange))
		reply_json(exchange, exchange->handler.created ? MHD_HTTP_CREATED : MHD_HTTP_OK,
			   group_json(exchange->op.admin->settings, group));
}

static void store_group(struct exchange *exchange, const struct rights *rights)
{
	if (exchange_input_is_valid(exchange))
		admin_change_group(
			exchange_admin_op(exchange, show_group),
			(struct group_update){.name = exchange->target.ref.name, .rights = rights});
}

static void put_group(struct exchange *exchange)
{
	struct rights rights = rights_read_json(&exchange->fields);

	if (!input_value(&exchange->fields, "role"))
		input_fail(&exchange->fields,
			   "role is missing; give admin, operator, viewer, app or backup.");
	exchange->handler.created = !stored_groups_find(auth_groups(exchange->op.admin->auth),
							exchange->target.ref.name);
	store_group(exchange, &rights);
	rights_free(&rights);
}

static void patch_group(struct exchange *exchange)
{
	const struct input *fields = &exchange->fields;
	const struct stored_group *group =
		admin_view_group(&exchange->op, exchange->target.ref.name, &exchange->fault);

	if (!exchange_input_is_valid(exchange))
		return;

	struct rights given = rights_read_json(fields);
	struct rights wanted = json_object_get(fields->object, "grants") ? given : group->rights;

	wanted.role = input_value(fields, "role") ? given.role : group->rights.role;
	store_group(exchange, &wanted);
	rights_free(&given);
}

static void delete_group(struct exchange *exchange)
{
	admin_change_group(exchange_admin_op(exchange, reply_no_content),
			   (struct group_update){.name = exchange->target.ref.name});
}

static bool group_etag(const struct exchange *exchange, struct buffer *configuration)
{
	const struct stored_group *group =
		admin_view_group(&exchange->op, exchange->target.ref.name, &(struct status){0});

	if (group)
		rights_encode(&group->rights, configuration);
	return group;
}

static const struct shape shapes[] = {
	{"Group",
	 .fields = "name:string role:Role grants:[]Grant? settings_role:Role? created_at:time"},
	{"SettingsGroup", .fields = "name:string role:Role"},
	{"SettingsGroups", .fields = "from_settings:[]SettingsGroup"},
};

static const struct http_route routes[] = {
	{"GET", "groups", list_groups, ADMIN,
	 .summary = "List the stored groups, and in `from_settings` those to which the settings "
		    "give a role.",
	 .parameters = PAGED, .item = "Group", .page = "SettingsGroups"},
	{"GET", "groups/{name}", show_group, ADMIN, .summary = "Show a group.", .response = "Group",
	 .etag = group_etag},
	{"PUT", "groups/{name}", put_group, ADMIN,
	 .summary = "Give a role and grants to the members of a group in LDAP, PAM or the identity "
		    "provider.",
	 .fields = "role grants", .required = "role", .response = "Group", MAY_CREATE,
	 .owner = &main_slot_owner, .etag = group_etag},
	{"PATCH", "groups/{name}", patch_group, ADMIN,
	 .summary = "Change a group's role or grants.", .fields = "role grants",
	 .response = "Group", .audited = true, .owner = &main_slot_owner, .etag = group_etag},
	{"DELETE", "groups/{name}", delete_group, ADMIN,
	 .summary = "Take a group's rights from its members.", .audited = true,
	 .owner = &main_slot_owner, .etag = group_etag},
};

const struct http_resource groups_resource = {
	.routes = routes,
	.route_count = COUNT_OF(routes),
	.shapes = shapes,
	.shape_count = COUNT_OF(shapes),
};
