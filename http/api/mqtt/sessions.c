/* MQTT sessions. Loop thread. A session is ended by deleting the subscription of its backlog. */
#include "admin/mqtt/session_views.h"
#include "http/api/mqtt/mqtt_json.h"
#include "http/api/resources.h"
#include "http/json/destination_json.h"
#include "http/json/output.h"
#include "message/mqtt/names.h"

enum {
	/* Of each session in a list. A session that is asked for by its id has all of them. */
	LISTED_FILTERS = 10
};

/* Unlike a topic's name, a filter keeps its wildcards. */
static json_t *mqtt_filter_json(const struct topic_filter_spec *spec)
{
	struct buffer text = {0};
	struct slice rest = spec->pattern;

	if (spec->group.length)
		buffer_printf(&text, SHARE_PREFIX "%.*s/", SLICE_ARGS(spec->group));
	for (struct slice level; slice_next_part(&rest, '.', &level);) {
		if (slice_is(level, "*") || slice_is(level, ">"))
			buffer_add_byte(&text, slice_is(level, "*") ? '+' : '#');
		else if (level.length)
			mqtt_name_from_broker(&text, level);
		buffer_add_string(&text, rest.data ? "/" : "");
	}

	json_t *json = output_text(buffer_slice(&text));

	buffer_free(&text);
	return json;
}

static json_t *filters_json(const struct mqtt_session_view *view)
{
	json_t *filters = json_array();

	array_each(spec, &view->filters) {
		const struct filter_options *options = &spec->options;

		json_array_append_new(
			filters,
			json_pack("{s:o, s:o, s:o, s:i, s:b, s:b, s:o}", "filter",
				  mqtt_filter_json(spec), "pattern", output_text(spec->pattern),
				  "group", output_text_or_null(spec->group), "qos",
				  (int)options->qos, "no_local", options->no_local,
				  "retain_as_published", options->retain_as_published,
				  "subscription_id",
				  options->subscription_id ? json_integer(options->subscription_id)
							   : json_null()));
	}
	return filters;
}

static json_t *will_json(const struct mqtt_session_view *view)
{
	const struct message *message = view->will.message;

	if (!message)
		return json_null();

	json_t *will = json_object();

	output_set_topic(will, view->will.address);
	output_set(will, "qos", json_integer(message_qos(message)));
	output_set(will, "retain", json_boolean(message_asks_to_be_retained(message)));
	output_set(will, "body_bytes", output_count(message->body.length));
	output_set(will, "delay_ms", json_integer(view->will.delay_ms));
	output_set(will, "due_at", output_time(view->will_due_ms));
	return will;
}

static json_t *session_json(const struct admin *admin, const struct mqtt_session_view *view)
{
	bool expires = view->expiry_ms && view->expiry_ms != NEVER_MS;
	json_t *session = json_object();

	output_set(session, "client_id", output_text(view->client_id));
	output_set(session, "lasting", json_boolean(view->lasts));
	output_set(session, "connected", json_boolean(view->is_connected));
	output_set(session, "connected_at", output_time(view->connected_ms));
	/* After a takeover, the expiry starts only once the client has had time to follow. */
	output_set(session, "left_at", output_time(MIN(view->left_ms, admin_now_ms(admin))));
	output_set(session, "expiry_ms", output_duration(expires ? view->expiry_ms : -1));
	output_set(session, "expires_at",
		   output_time(expires && view->left_ms ? view->left_ms + view->expiry_ms : 0));
	output_set(session, "connection", output_id(view->connection_id));
	output_set(session, "peer", output_text_or_null(slice_of(view->peer)));
	output_set(session, "user", output_text_or_null(slice_of(view->user)));
	output_set(session, "filter_count", output_count(view->filter_count));
	output_set(session, "filters", filters_json(view));
	output_set(session, "will", will_json(view));
	output_set(session, "backlog",
		   view->stats ? destination_stats_json(admin, view->stats) : json_null());
	return session;
}

static void add_session(void *context, const struct mqtt_session_view *view)
{
	const struct exchange *exchange = context;

	json_array_append_new(exchange->handler.result, session_json(exchange->op.admin, view));
}

static void add_subscriber(void *context, const struct mqtt_session_view *view)
{
	const struct exchange *exchange = context;

	json_array_append_new(exchange->handler.result,
			      json_pack("{s:o, s:b, s:o}", "client_id",
					output_text(view->client_id), "connected",
					view->is_connected, "place", output_ref(view->backlog)));
}

static void reply_page(struct exchange *exchange, const struct name_page *page)
{
	json_t *json = output_name_page(json_incref(exchange->handler.result), page);

	if (exchange->is_partial) {
		json_t *keys = json_array();

		array_each(item, &page->items)
			json_array_append_new(keys, output_name_cursor(blob_slice(item->name)));
		output_set(json, "keys", keys);
	}
	reply_json(exchange, MHD_HTTP_OK, json);
}

/* Lists all sessions, or the subscribers of the topic in the path. */
static void list_sessions(struct exchange *exchange)
{
	struct slice topic = exchange->target.ref.name;
	struct buffer cursor = {0};
	struct mqtt_session_query query = {
		.text = input_string(&exchange->query, "q"),
		.client_id = input_string(&exchange->query, "client_id"),
		.page = input_name_page(&exchange->query, &cursor),
		.item = topic.length ? add_subscriber : add_session,
		.context = exchange,
	};

	query.max_filters = query.client_id.length ? SIZE_MAX : LISTED_FILTERS;
	exchange->handler.result = json_array();
	if (exchange_input_is_valid(exchange)) {
		if (topic.length)
			admin_list_mqtt_subscribers(&exchange->op, topic, &query);
		else
			admin_list_mqtt_sessions(&exchange->op, &query);
		reply_page(exchange, &query.page);
	}
	name_page_free(&query.page);
	buffer_free(&cursor);
}

static void combine(json_t *session, const json_t *part)
{
	merge_object(api_find_shape, SLICE("MqttSession"), session, part);
}

static int compare_cursors(struct slice a, struct slice b, void *context)
{
	(void)context;
	return slice_compare(a, b);
}

static void merge_sessions(struct exchange *exchange, json_t *partials)
{
	reply_json(
		exchange, MHD_HTTP_OK,
		merge_pages(partials, &(struct paging){.limit = input_page_limit(&exchange->query),
						       .compare = compare_cursors,
						       .cursor_is_last = true,
						       .combine = combine}));
}

static const struct shape shapes[] = {
	{"MqttFilter", .fields = "filter:string pattern:string group:string? qos:integer "
				 "no_local:boolean retain_as_published:boolean "
				 "subscription_id:integer?"},
	{"MqttWill", .fields = "topic:string mqtt_topic:string qos:integer retain:boolean "
			       "body_bytes:integer delay_ms:integer due_at:time?"},
	{"MqttSession",
	 .fields = "client_id:string lasting:boolean connected:boolean/known "
		   "connected_at:time?/known left_at:time?/known expiry_ms:integer?/known "
		   "expires_at:time?/known connection:id?/known peer:string?/known "
		   "user:string?/known filter_count:integer/sum filters:[]MqttFilter/concat "
		   "will:MqttWill?/known backlog:AttentionItem?/known"},
	{"MqttSubscriber", .fields = "client_id:string connected:boolean place:DestinationRef"},
};

static const struct http_route routes[] = {
	{"GET", "mqtt/sessions", list_sessions, SOMEWHERE(OBSERVE),
	 .summary = "List MQTT sessions by client id, each with its first ten filters. Deleting "
		    "the subscription `backlog.place` ends a session.",
	 .parameters = "q client_id " PAGED, .item = "MqttSession", .merge = merge_sessions},
	{"GET", "topics/{name}/mqtt-sessions", list_sessions, ON(OBSERVE),
	 .summary = "List the MQTT sessions that get a topic's messages, other than by a shared "
		    "subscription.",
	 .parameters = "q " PAGED, .item = "MqttSubscriber", .owner = &main_slot_owner},
};

const struct http_resource mqtt_sessions_resource = {
	.routes = routes,
	.route_count = COUNT_OF(routes),
	.shapes = shapes,
	.shape_count = COUNT_OF(shapes),
};
