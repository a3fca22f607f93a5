/* Routes for the nodes of a cluster. */
#include "admin/server/nodes.h"

#include "http/api/handlers.h"
#include "http/cluster/forwarder.h"
#include "http/cluster/merge.h"
#include "http/json/output.h"
#include "http/server/route.h"

static const char *const figure_names[] = {"queues", "topics", "connections", "depth",
					   "bytes",  "rates",  "memory"};

/* `figures` is the node's share of the broker, or NULL. */
static json_t *node_json(const struct admin *admin, const struct node_view *node,
			 const json_t *figures)
{
	const struct node_info *card = &node->info;
	json_t *json = json_pack(
		"{s:o, s:s, s:b, s:i, s:o, s:o, s:o, s:o, s:o, s:o}", "name",
		output_text(slice_of(node->name)), "state", node_state_names[node->state], "asked",
		strcmp(node->name, admin->node_name) == 0, "slots", slots_count(node->slots),
		"version", output_text(card->version), "started_at", output_time(card->started_ms),
		"address", output_text_or_null(card->address), "messaging",
		output_text_or_null(card->messaging), "messaging_tls",
		output_text_or_null(card->messaging_tls), "console",
		output_text_or_null(card->console));

	for (size_t i = 0; i < COUNT_OF(figure_names); i++)
		json_object_set(json, figure_names[i],
				figures ? json_object_get(figures, figure_names[i]) : json_null());
	return json;
}

void merge_nodes(struct exchange *exchange, json_t *partials)
{
	const struct admin *admin = exchange->call.admin;
	struct node_view node;

	if (exchange->place.name.data) {
		if (admin_find_node(admin, exchange->place.name, &node, &exchange->fault))
			reply_json(exchange, MHD_HTTP_OK,
				   node_json(admin, &node, broker_among(partials, node.name)));
		exchange_input_is_valid(exchange);
		return;
	}

	json_t *items = json_array();

	for (size_t i = 0; admin_view_node(admin, i, &node); i++)
		json_array_append_new(items,
				      node_json(admin, &node, broker_among(partials, node.name)));
	reply_paged(exchange, output_page(items, json_null()));
}

void show_nodes(struct exchange *exchange)
{
	json_t *partials = json_pack("[o]", broker_json(&exchange->call));

	if (exchange->is_partial)
		merge_single(exchange, partials);
	else
		merge_nodes(exchange, partials);
	json_decref(partials);
}

static void show_changed_node(struct exchange *exchange)
{
	forward_out_redirect(exchange, route_find(SLICE("GET"), SLICE("nodes/{name}")), SLICE(""));
}

void drain_node(struct exchange *exchange)
{
	admin_drain_node(exchange_call(exchange, show_changed_node), exchange->place.name);
}

void resume_node(struct exchange *exchange)
{
	admin_resume_node(exchange_call(exchange, show_changed_node), exchange->place.name);
}

void forget_node(struct exchange *exchange)
{
	admin_forget_node(exchange_call(exchange, reply_no_content), exchange->place.name);
}
