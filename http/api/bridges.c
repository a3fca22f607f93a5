/* Bridges to other brokers. Loop thread. */
#include "admin/bridges/bridges.h"

#include "http/api/resources.h"
#include "http/json/output.h"

/*
 * The fields of a GET's response that are not attributes. A PUT ignores them, so that the response
 * can be put back as it is.
 */
#define SHOWN_FIELDS                                                                  \
	"name state has_password product waiting in_flight lag_ms totals last_error " \
	"last_error_at "                                                              \
	"remote_subscription"

static json_t *count_or_null(int64_t count)
{
	return count < 0 ? json_null() : output_count((uint64_t)count);
}

static json_t *totals_json(const struct bridge_totals *totals)
{
	return json_pack("{s:o, s:o, s:o, s:o, s:o}", "carried", output_count(totals->carried),
			 "repeats", output_count(totals->repeats), "loops",
			 output_count(totals->loops), "dead_lettered",
			 output_count(totals->dead_lettered), "unrouted",
			 output_count(totals->unrouted));
}

static json_t *remote_subscription_json(const struct bridge *bridge)
{
	const struct bridge_attributes *attributes = &bridge->attributes;

	if (!bridge_pulls_from_topic(attributes))
		return json_null();
	return json_pack("{s:o, s:o, s:s, s:s}", "url", output_text(slice_of(attributes->url)),
			 "topic", output_text(slice_of(attributes->remote)), "client_id",
			 bridge_client_id(bridge->broker, bridge->id).text, "name",
			 REMOTE_SUBSCRIPTION_NAME);
}

static json_t *bridge_json(struct bridge_view view)
{
	const struct bridge *bridge = view.bridge;
	json_t *object = json_pack(
		"{s:o, s:s, s:b, s:o, s:o, s:o, s:o, s:o, s:o, s:o, s:o}", "name",
		output_text(slice_of(bridge->name)), "state",
		bridge_state_names[bridge_state(bridge)], "has_password",
		*bridge->attributes.password != '\0', "product",
		output_text_or_null(slice_of(bridge->client ? bridge->client->product : "")),
		"waiting", count_or_null(view.waiting), "in_flight",
		output_count(bridge->in_flight), "lag_ms", count_or_null(view.lag_ms), "totals",
		totals_json(&bridge->totals), "remote_subscription",
		remote_subscription_json(bridge), "last_error",
		output_text_or_null(slice_of(bridge->last_error)), "last_error_at",
		output_time(bridge->last_error_ms));

	return output_attributes(object, &bridge_schema, &bridge->attributes);
}

static void list_bridges(struct exchange *exchange)
{
	json_t *items = json_array();

	array_each(bridge, &exchange->op.admin->bridges)
		if (ownership_serves(&(*bridge)->broker->ownership, bridge_slot(*bridge)))
			json_array_append_new(items, bridge_json(bridge_view_of(*bridge)));
	reply_paged(exchange, output_page(items, json_null()));
}

static int compare_names(const json_t *a, const json_t *b, void *context)
{
	(void)context;
	return slice_compare(input_slice(json_object_get(a, "name")),
			     input_slice(json_object_get(b, "name")));
}

static void merge_bridges(struct exchange *exchange, json_t *partials)
{
	reply_paged(exchange,
		    output_page(merge_sort(merge_lists(partials, "items"), compare_names, NULL),
				json_null()));
}

static void show_bridge(struct exchange *exchange)
{
	struct bridge_view view;

	if (admin_view_bridge(exchange->op.admin, exchange->target.ref.name, &view,
			      &exchange->fault))
		reply_json(exchange, exchange->handler.created ? MHD_HTTP_CREATED : MHD_HTTP_OK,
			   bridge_json(view));
	else
		reply_refusal(exchange, &exchange->fault);
}

static void configure(struct exchange *exchange, bool replace)
{
	struct buffer attributes = {0};

	input_attributes(&exchange->fields, SHOWN_FIELDS, &attributes);
	if (exchange_input_is_valid(exchange))
		admin_put_bridge(exchange_admin_op(exchange, show_bridge),
				 exchange->target.ref.name, buffer_slice(&attributes), replace,
				 &exchange->handler.created);
	buffer_free(&attributes);
}

static void put_bridge(struct exchange *exchange)
{
	configure(exchange, true);
}

static void change_bridge(struct exchange *exchange)
{
	configure(exchange, false);
}

static void reply_deleted(struct exchange *exchange)
{
	if (json_is_object(exchange->handler.result))
		reply_json(exchange, MHD_HTTP_OK,
			   json_pack("{s:O}", "remote_subscription", exchange->handler.result));
	else
		reply_no_content(exchange);
}

static void delete_bridge(struct exchange *exchange)
{
	bool force = input_bool(&exchange->query, "force", false);
	int64_t expected_messages =
		input_integer(&exchange->query, "expect_messages", 0, INT64_MAX, INT64_MAX);
	struct bridge_view view;

	if (!exchange_input_is_valid(exchange))
		return;
	if (!admin_view_bridge(exchange->op.admin, exchange->target.ref.name, &view,
			       &exchange->fault)) {
		reply_refusal(exchange, &exchange->fault);
		return;
	}
	exchange->handler.result = remote_subscription_json(view.bridge);
	admin_delete_bridge(exchange_admin_op(exchange, reply_deleted), exchange->target.ref.name,
			    force, (uint64_t)expected_messages);
}

static void pause_bridge(struct exchange *exchange)
{
	admin_pause_bridge(exchange_admin_op(exchange, show_bridge), exchange->target.ref.name,
			   true);
}

static void resume_bridge(struct exchange *exchange)
{
	admin_pause_bridge(exchange_admin_op(exchange, show_bridge), exchange->target.ref.name,
			   false);
}

static void drop_test(void *test)
{
	bridge_test_abandon(test);
}

static void show_test(struct exchange *exchange)
{
	const struct bridge_test *test = exchange->handler.state;

	reply_json(exchange, MHD_HTTP_OK,
		   json_pack("{s:b, s:o, s:o}", "connected", !test->failure.code, "product",
			     output_text_or_null(slice_of(test->product)), "error",
			     output_text_or_null(slice_of(test->failure.detail))));
}

static void test_bridge(struct exchange *exchange)
{
	struct bridge_test *test = exchange_new_state(exchange, sizeof(*test), drop_test);
	struct buffer attributes = {0};

	input_attributes(&exchange->fields, SHOWN_FIELDS, &attributes);
	if (exchange_input_is_valid(exchange))
		admin_test_bridge(exchange_admin_op(exchange, show_test), exchange->target.ref.name,
				  buffer_slice(&attributes), test);
	buffer_free(&attributes);
}

static int find_bridge_owner(const struct exchange *exchange)
{
	struct bridge_view view;
	struct status unused;

	return admin_view_bridge(exchange->op.admin, exchange->target.ref.name, &view, &unused)
		       ? owner_of_slot(exchange, bridge_slot(view.bridge))
		       : owner_this_node(exchange);
}

static const struct route_owner bridge_owner = {.find = find_bridge_owner};

static bool bridge_etag(const struct exchange *exchange, struct buffer *configuration)
{
	return admin_add_bridge_configuration(exchange->op.admin, exchange->target.ref.name,
					      configuration);
}

static const struct shape shapes[] = {
	{"BridgeState", .words = bridge_state_names},
	{"BridgeAttributes", .attributes = &bridge_schema},
	{"BridgeChange", .fields = "+BridgeAttributes inherit~[]string"},
	{"BridgeTotals", .fields = "carried:integer repeats:integer loops:integer "
				   "dead_lettered:integer unrouted:integer"},
	{"RemoteSubscription", .fields = "url:string topic:string client_id:string name:string"},
	{"BridgeDeletion", .fields = "remote_subscription:RemoteSubscription"},
	{"Bridge", .fields = "name:string state:BridgeState has_password:boolean product:string? "
			     "waiting:integer? in_flight:integer lag_ms:integer? "
			     "totals:BridgeTotals last_error:string? last_error_at:time? "
			     "remote_subscription:RemoteSubscription? +BridgeAttributes"},
	{"BridgeTest", .fields = "connected:boolean product:string? error:string?"},
};

static const struct http_route routes[] = {
	{"GET", "bridges", list_bridges, ALL(OBSERVE),
	 .summary = "List the bridges to other brokers.", .parameters = PAGED, .item = "Bridge",
	 .merge = merge_bridges},
	{"GET", "bridges/{name}", show_bridge, ALL(OBSERVE),
	 .summary = "Show a bridge, with its state, lag and last error.", .response = "Bridge",
	 .owner = &bridge_owner, .etag = bridge_etag},
	{"PUT", "bridges/{name}", put_bridge, ADMIN,
	 .summary = "Create a bridge, or replace its attributes.", .body = "BridgeChange",
	 .response = "Bridge", MAY_CREATE, .owner = &main_slot_owner, .etag = bridge_etag},
	{"PATCH", "bridges/{name}", change_bridge, ADMIN,
	 .summary = "Change some attributes of a bridge.", .body = "BridgeChange",
	 .response = "Bridge", .audited = true, .owner = &main_slot_owner, .etag = bridge_etag},
	{"DELETE", "bridges/{name}", delete_bridge, ADMIN,
	 .summary = "Delete a bridge. If it pulled from a topic, the answer names the "
		    "subscription that remains on the remote broker.",
	 .parameters = "force expect_messages", .response = "BridgeDeletion", .statuses = "200 204",
	 .audited = true, .owner = &main_slot_owner, .etag = bridge_etag},
	{"POST", "bridges/{name}/pause", pause_bridge, ALL(MANAGE),
	 .summary = "Pause a bridge. It finishes the transfers in progress, and disconnects.",
	 .fields = "reason", .response = "Bridge", .audited = true, .owner = &main_slot_owner},
	{"POST", "bridges/{name}/resume", resume_bridge, ALL(MANAGE),
	 .summary = "Resume a bridge, or make it reconnect at once.", .fields = "reason",
	 .response = "Bridge", .audited = true, .owner = &main_slot_owner},
	{"POST", "bridges/{name}/test", test_bridge, ADMIN,
	 .summary = "Test a bridge's login with the given attributes applied. The bridge need "
		    "not exist, and no message is transferred.",
	 .body = "BridgeChange", .response = "BridgeTest", .key_use = KEY_UNUSED},
};

const struct http_resource bridges_resource = {
	.routes = routes,
	.route_count = COUNT_OF(routes),
	.shapes = shapes,
	.shape_count = COUNT_OF(shapes),
};
