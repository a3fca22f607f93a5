/* The connections of messaging clients. Loop thread. */
#include "admin/server/server.h"
#include "http/api/resources.h"
#include "http/json/output.h"
#include <inttypes.h>

static json_t *consumer_json(const struct consumer_view *view)
{
	return json_pack("{s:o, s:o, s:o, s:o, s:o}", "destination", output_ref(view->ref),
			 "selector", output_text_or_null(view->selector), "prefetch",
			 output_count(view->prefetch), "in_flight", output_count(view->unsettled),
			 "oldest_in_flight_ms", output_duration(view->oldest_unsettled_ms));
}

static json_t *connection_json(const struct connection_view *view)
{
	json_t *connection = json_object();
	json_t *consumers = json_array();

	array_each(consumer, &view->consumers)
		json_array_append_new(consumers, consumer_json(consumer));
	output_set(connection, "id", output_id(view->id));
	output_set(connection, "node", output_text(slice_of(view->node)));
	output_set(connection, "protocol", json_string(view->protocol));
	output_set(connection, "peer", json_string(view->peer));
	output_set(connection, "user", output_text(slice_of(view->user)));
	output_set(connection, "client_id", output_text_or_null(slice_of(view->client_id)));
	output_set(connection, "opened_at", output_time(view->opened_ms));
	output_set(connection, "sent", output_count(view->sent));
	output_set(connection, "delivered", output_count(view->delivered));
	output_set(connection, "transactions", output_count(view->transactions));
	output_set(connection, "waiting_bytes", output_count(view->waiting_bytes));
	output_set(connection, "consumers", consumers);
	return connection;
}

struct connection_page {
	struct id_page page;
	struct queue_ref source; /* if it has no name, every connection is listed */
	bool is_exact;           /* the type and subscription of `source` must match too */
};

static bool consumes_from(const struct connection_view *view, struct slice name)
{
	array_each(consumer, &view->consumers)
		if (name_matches(consumer->ref.name, name))
			return true;
	return false;
}

static bool add_connection(void *context, const struct connection_view *view)
{
	struct connection_page *listing = context;

	if (listing->is_exact
		    ? !view->consumers.count
		    : listing->source.name.length && !consumes_from(view, listing->source.name))
		return true;
	return id_page_has_room(&listing->page, view->id) &&
	       id_page_add(&listing->page, connection_json(view));
}

static struct connection_page read_listing(const struct input *query)
{
	struct slice subscription = input_string(query, "subscription");
	int type = input_choice(query, "type", destination_type_names,
				subscription.length ? DESTINATION_TOPIC : -1);
	struct connection_page listing = {
		.page.limit = input_page_limit(query),
		.source = {.type = type == DESTINATION_TOPIC ? DESTINATION_TOPIC
							     : DESTINATION_QUEUE,
			   .name = input_string(query, "destination"),
			   .subscription = subscription},
		.is_exact = type >= 0,
	};

	if (listing.is_exact && !listing.source.name.length)
		input_fail(query, "type and subscription need destination; add it.");
	if (subscription.length && type == DESTINATION_QUEUE)
		input_fail(query,
			   "Only a topic has subscriptions; leave out type or subscription.");
	return listing;
}

static void list_connections(struct exchange *exchange)
{
	struct connection_page listing = read_listing(&exchange->query);
	uint64_t first_id = input_id_cursor(&exchange->query, 0);

	if (!exchange_input_is_valid(exchange))
		return;

	admin_list_connections(&exchange->op, first_id, listing.is_exact ? &listing.source : NULL,
			       add_connection, &listing);
	reply_json(exchange, MHD_HTTP_OK, id_page_json(&listing.page));
}

static bool store_result(void *context, const struct connection_view *view)
{
	struct exchange *exchange = context;

	if (view->id == exchange->target.id)
		exchange->handler.result = connection_json(view);
	return false;
}

static void show_connection(struct exchange *exchange)
{
	admin_list_connections(&exchange->op, exchange->target.id, NULL, store_result, exchange);
	if (!exchange->handler.result)
		status_set(&exchange->fault, STATUS_NOT_FOUND,
			   "There is no connection %" PRIu64 "; it may have closed.",
			   exchange->target.id);
	if (exchange_input_is_valid(exchange))
		reply_json(exchange, MHD_HTTP_OK, json_incref(exchange->handler.result));
}

/* A connection has a node session on each node whose destinations it uses. */
static void combine(json_t *connection, const json_t *part)
{
	merge_object(api_find_shape, SLICE("Connection"), connection, part);
}

static void merge_connections(struct exchange *exchange, json_t *partials)
{
	reply_json(
		exchange, MHD_HTTP_OK,
		merge_pages(partials, &(struct paging){.limit = input_page_limit(&exchange->query),
						       .compare = merge_compare_numbers,
						       .combine = combine}));
}

static void merge_connection(struct exchange *exchange, json_t *partials)
{
	for (size_t i = 1; i < json_array_size(partials); i++)
		combine(json_array_get(partials, 0), json_array_get(partials, i));
	merge_single(exchange, partials);
}

static void close_connection(struct exchange *exchange)
{
	admin_close_connection(exchange_admin_op(exchange, reply_no_content), exchange->target.id);
}

/* A connection's id, modulo MAX_NODES, is the index of the node that its client is connected to. */
static int find_connection_owner(const struct exchange *exchange)
{
	return owner_if_linked(exchange, exchange->target.id % MAX_NODES);
}

static const struct route_owner connection_owner = {.find = find_connection_owner};

static const struct shape shapes[] = {
	{"Consumer", .fields = "destination:DestinationRef selector:string? prefetch:integer "
			       "in_flight:integer oldest_in_flight_ms:integer?"},
	{"Connection",
	 .fields = "id:id node:string protocol:string peer:string user:string client_id:string? "
		   "opened_at:time sent:integer/sum delivered:integer/sum transactions:integer/max "
		   "waiting_bytes:integer/sum consumers:[]Consumer/concat"},
};

static const struct http_route routes[] = {
	{"GET", "connections", list_connections, ALL(OBSERVE),
	 .summary = "List connections and their consumers.",
	 .parameters = "destination type subscription " PAGED, .item = "Connection",
	 .merge = merge_connections},
	{"GET", "connections/{id}", show_connection, ALL(OBSERVE), .summary = "Show a connection.",
	 .response = "Connection", .merge = merge_connection},
	{"DELETE", "connections/{id}", close_connection, ALL(MANAGE),
	 .summary = "Close a connection. Its unacknowledged messages return to their queues, "
		    "with no failure counted.",
	 .audited = true, .owner = &connection_owner},
};

const struct http_resource connections_resource = {
	.routes = routes,
	.route_count = COUNT_OF(routes),
	.shapes = shapes,
	.shape_count = COUNT_OF(shapes),
};
