/*
 * The rights of a directory's or an identity provider's groups: /groups. Loop thread.
 */

#include "admin/accounts/groups.h"
#include "http/api/resources.h"
#include "http/json/output.h"
#include "http/json/rights_json.h"

static json_t *group_json(const struct stored_group *group)
{
	json_t *json = rights_add_json(json_pack("{s:o}", "name", output_text(group->named.name)),
				       &group->rights);

	output_set(json, "created_at", output_time(group->created_ms));
	return json;
}

static void list_groups(struct exchange *exchange)
{
	json_t *items = json_array();

	array_each(group, &auth_groups(exchange->op.admin->auth)->all)
		json_array_append_new(items, group_json(*group));
	reply_paged(exchange, json_pack("{s:o}", "items", items));
}

static void show_group(struct exchange *exchange)
{
	const struct stored_group *group =
		admin_view_group(&exchange->op, exchange->target.ref.name, &exchange->fault);

	if (exchange_input_is_valid(exchange))
		reply_json(exchange, exchange->handler.created ? MHD_HTTP_CREATED : MHD_HTTP_OK,
			   group_json(group));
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
	{"Group", .fields = "name:string role:Role grants:[]Grant? created_at:time"},
};

static const struct http_route routes[] = {
	{"GET", "groups", list_groups, ADMIN, .summary = "List the groups that have a role.",
	 .parameters = PAGED, .item = "Group"},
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
