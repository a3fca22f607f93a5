/* The nodes of a cluster. Loop thread. */
#include "admin/server/nodes.h"

#include "http/api/broker.h"
#include "http/api/resources.h"
#include "http/cluster/forward_out.h"
#include "http/json/output.h"

struct node_fields {
	json_t *node;
	const json_t *broker;
};

static void copy_broker_field(void *context, const struct shape_field *field)
{
	const struct node_fields *fields = context;
	struct slice name = field->name;

	if (!json_object_getn(fields->node, name.data, name.length))
		json_object_setn(fields->node, name.data, name.length,
				 fields->broker
					 ? json_object_getn(fields->broker, name.data, name.length)
					 : json_null());
}

/*
 * The fields of Node that are not set here come from `broker`, the node's own broker_json(). They
 * are null if the node has not responded, and `broker` is NULL.
 */
static json_t *node_json(const struct admin *admin, const struct node_view *node,
			 const json_t *broker)
{
	const struct node_info *info = &node->info;
	json_t *json = json_pack(
		"{s:o, s:s, s:b, s:i, s:o, s:o, s:o, s:o, s:o, s:o}", "name",
		output_text(slice_of(node->name)), "state", node_state_names[node->state], "asked",
		strcmp(node->name, admin->node_name) == 0, "slots", slots_count(node->slots),
		"version", output_text(info->version), "started_at", output_time(info->started_ms),
		"address", output_text_or_null(info->address), "messaging",
		output_text_or_null(info->messaging), "messaging_tls",
		output_text_or_null(info->messaging_tls), "console",
		output_text_or_null(info->console));

	shape_each_field(api_find_shape, api_find_shape(SLICE("Node")), copy_broker_field,
			 &(struct node_fields){.node = json, .broker = broker});
	return json;
}

static void merge_nodes(struct exchange *exchange, json_t *partials)
{
	const struct admin *admin = exchange->op.admin;
	struct node_view node;

	if (exchange->target.ref.name.data) {
		if (admin_find_node(admin, exchange->target.ref.name, &node, &exchange->fault))
			reply_json(
				exchange, MHD_HTTP_OK,
				node_json(admin, &node, broker_find_partial(partials, node.name)));
		exchange_input_is_valid(exchange);
		return;
	}

	json_t *items = json_array();

	for (size_t i = 0; admin_view_node(admin, i, &node); i++)
		json_array_append_new(
			items, node_json(admin, &node, broker_find_partial(partials, node.name)));
	reply_paged(exchange, output_page(items, json_null()));
}

/* A node's partial result is its broker status. A broker that runs alone merges just its own. */
static void show_nodes(struct exchange *exchange)
{
	json_t *partials = json_pack("[o]", broker_json(&exchange->op));

	if (exchange->is_partial)
		merge_single(exchange, partials);
	else
		merge_nodes(exchange, partials);
	json_decref(partials);
}

static void show_changed_node(struct exchange *exchange)
{
	forward_out_redirect(exchange, route_find(&rest_api, SLICE("GET"), SLICE("nodes/{name}")),
			     SLICE(""));
}

static void drain_node(struct exchange *exchange)
{
	admin_drain_node(exchange_admin_op(exchange, show_changed_node), exchange->target.ref.name);
}

static void resume_node(struct exchange *exchange)
{
	admin_resume_node(exchange_admin_op(exchange, show_changed_node),
			  exchange->target.ref.name);
}

static void forget_node(struct exchange *exchange)
{
	admin_forget_node(exchange_admin_op(exchange, reply_no_content), exchange->target.ref.name);
}

static int find_node_owner(const struct exchange *exchange)
{
	struct node_view node;
	struct status unused;

	return admin_find_node(exchange->op.admin, exchange->target.ref.name, &node, &unused)
		       ? owner_if_linked(exchange, node.node_index)
		       : owner_this_node(exchange);
}

static const struct route_owner node_owner = {.find = find_node_owner};

static const struct shape shapes[] = {
	{"NodeState", .words = node_state_names},
	{"Node", .fields =
			 "name:string state:NodeState asked:boolean slots:integer version:string "
			 "started_at:time address:string? messaging:string? messaging_tls:string? "
			 "console:string? queues:integer? topics:integer? connections:integer? "
			 "depth:integer? bytes:integer? rates:Rates? memory:Memory?"},
};

static const struct http_route routes[] = {
	{"GET", "nodes", show_nodes, ALL(OBSERVE),
	 .summary = "List the nodes of the cluster, each with its share of the load.",
	 .parameters = PAGED, .item = "Node", .merge = merge_nodes, .may_be_incomplete = true},
	{"GET", "nodes/{name}", show_nodes, ALL(OBSERVE), .summary = "Show a node.",
	 .response = "Node", .merge = merge_nodes, .may_be_incomplete = true},
	{"POST", "nodes/{name}/drain", drain_node, ADMIN,
	 .summary = "Drain a node: move its destinations and its clients to the other nodes.",
	 .fields = "reason", .response = "Node", .audited = true, .owner = &node_owner},
	{"POST", "nodes/{name}/resume", resume_node, ADMIN,
	 .summary = "Let a drained node serve again.", .fields = "reason", .response = "Node",
	 .audited = true, .owner = &node_owner},
	{"DELETE", "nodes/{name}", forget_node, ADMIN,
	 .summary = "Remove a node that is permanently down from the cluster.", .audited = true,
	 .owner = &main_slot_owner},
};

const struct http_resource nodes_resource = {
	.routes = routes,
	.route_count = COUNT_OF(routes),
	.shapes = shapes,
	.shape_count = COUNT_OF(shapes),
};
