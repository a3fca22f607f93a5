/* Routes for the broker itself and its connections. */

#include "base/version.h"
#include "handlers.h"
#include "output.h"

void show_health(struct exchange *exchange)
{
	reply_json(exchange, MHD_HTTP_OK, json_pack("{s:s}", "status", "alive"));
}

void show_readiness(struct exchange *exchange)
{
	struct status refusal;

	if (admin_is_serving(exchange->call.admin)) {
		reply_json(exchange, MHD_HTTP_OK, json_pack("{s:s}", "status", "serving"));
		return;
	}
	status_set(&refusal, STATUS_UNAVAILABLE, "The broker is not serving; try again later.");
	reply_refusal(exchange, &refusal);
}

void show_broker(struct exchange *exchange)
{
	const struct admin *admin = exchange->call.admin;
	struct broker_view view = admin_view_broker(&exchange->call);
	json_t *broker = json_object();

	output_set(broker, "name", output_text(slice_of(admin->node_name)));
	output_set(broker, "version", json_string(PENSTOCK_VERSION));
	output_set(broker, "state", json_string(pause_state_names[view.pause->scope]));
	output_set(broker, "pause", output_pause(view.pause));
	output_set(broker, "started_at", output_time(view.started_ms));
	output_set(broker, "queues", output_count(view.queues));
	output_set(broker, "topics", output_count(view.topics));
	output_set(broker, "connections", output_count(view.connections));
	output_set(broker, "depth", output_count(view.load.messages));
	output_set(broker, "bytes", output_count(view.load.bytes));
	output_set(broker, "memory",
		   json_pack("{s:o, s:o}", "used_bytes", output_count(view.memory_bytes),
			     "limit_bytes", output_count(view.memory_limit_bytes)));
	output_set(broker, "disk",
		   json_pack("{s:o, s:o, s:b}", "used_bytes", output_count(view.space.used_bytes),
			     "free_bytes", output_count(MIN(view.space.free_bytes, INT64_MAX)),
			     "full", view.disk_full));
	output_set(broker, "listen",
		   json_pack("{s:s, s:s}", "messaging", admin->messaging_addresses, "http",
			     admin->http_addresses));
	reply_json(exchange, MHD_HTTP_OK, broker);
}

void stop_broker(struct exchange *exchange)
{
	admin_stop_broker(exchange_call(exchange, reply_no_content));
}

static json_t *consumer_json(const struct consumer_view *view)
{
	return json_pack("{s:o, s:o, s:o, s:o}", "destination", output_place(view->place),
			 "selector", output_text_or_null(view->selector), "prefetch",
			 output_count(view->prefetch), "in_flight", output_count(view->unsettled));
}

static json_t *connection_json(const struct connection_view *view)
{
	json_t *connection = json_object();
	json_t *consumers = json_array();

	array_each(consumer, &view->consumers)
		json_array_append_new(consumers, consumer_json(consumer));
	output_set(connection, "id", output_id(view->id));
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
	json_t *items;
	size_t limit;
	uint64_t next_id;
};

static bool add_connection(void *context, const struct connection_view *view)
{
	struct connection_page *page = context;

	if (json_array_size(page->items) == page->limit)
		page->next_id = view->id;
	else
		json_array_append_new(page->items, connection_json(view));
	return !page->next_id;
}

void list_connections(struct exchange *exchange)
{
	struct connection_page page = {.limit = input_page_limit(&exchange->query)};
	uint64_t first_id = input_id_cursor(&exchange->query, 0);

	if (!exchange_input_is_valid(exchange))
		return;
	page.items = json_array();
	admin_list_connections(&exchange->call, first_id, add_connection, &page);
	reply_json(exchange, MHD_HTTP_OK, output_page(page.items, output_id(page.next_id)));
}

void close_connection(struct exchange *exchange)
{
	admin_close_connection(exchange_call(exchange, reply_no_content), exchange->id);
}
