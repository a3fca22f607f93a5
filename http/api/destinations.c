#include "http/api/destinations.h"

#include <inttypes.h>

#include "admin/definitions.h"
#include "admin/destinations/deletion.h"
#include "admin/destinations/destinations.h"
#include "admin/destinations/policies.h"
#include "format/keywords.h"
#include "http/api/resources.h"
#include "http/json/destination_json.h"
#include "http/json/output.h"

static json_t *sources_json(const struct exchange *exchange)
{
	json_t *sources = json_object();

	for (size_t i = 0; i < destination_schema.count; i++) {
		const struct attribute *attribute = &destination_schema.table[i];
		const struct policy *policy;
		bool own = admin_attribute_is_own(&exchange->op, exchange->target.ref, attribute,
						  &policy);

		output_set(sources, attribute->name,
			   own      ? json_string("destination")
			   : policy ? json_sprintf("policy %s", policy->pattern)
				    : json_string("default"));
	}
	return sources;
}

static void show_destination(struct exchange *exchange)
{
	struct queue_view view;

	if (!admin_view_queue(&exchange->op, exchange->target.ref, &view, &exchange->fault)) {
		reply_refusal(exchange, &exchange->fault);
		return;
	}
	json_t *ref = destination_json(exchange->op.admin, &view);

	if (view.attributes)
		output_set(ref, "attribute_sources", sources_json(exchange));
	reply_json(exchange, exchange->handler.created ? MHD_HTTP_CREATED : MHD_HTTP_OK, ref);
}

/* A cursor is RANK.TYPE.NAME with the name in hex, so it is safe in a URL as it stands. */
static json_t *cursor_json(const struct queue_sort_key *key)
{
	struct buffer cursor = {0};

	buffer_printf(&cursor, "%" PRId64 ".%d.", key->rank, key->type);
	buffer_add_hex(&cursor, key->name);

	json_t *json = output_text(buffer_slice(&cursor));

	buffer_free(&cursor);
	return json;
}

static bool read_cursor(struct slice cursor, struct queue_sort_key *key, struct buffer *name)
{
	struct slice rank;
	struct slice type;

	if (!slice_cut(cursor, '.', &rank, &cursor) || !slice_cut(cursor, '.', &type, &cursor) ||
	    !slice_to_i64(rank, &key->rank) || !buffer_add_from_hex(name, cursor))
		return false;
	key->type = slice_is(type, "0") ? DESTINATION_QUEUE : DESTINATION_TOPIC;
	key->name = buffer_slice(name);
	return true;
}

static void read_order(const struct input *parameters, struct queue_view_query *query)
{
	struct slice sort = input_string(parameters, "sort");
	int order = ORDER_NAME;

	query->descending = slice_take_prefix(&sort, "-");
	if (sort.length && parameters->fault->code == STATUS_OK)
		keywords_choose(queue_sort_order_names, sort, "sort", &order, parameters->fault);
	query->order = (enum queue_sort_order)MAX(order, 0);
}

enum destination_list {
	LIST_DESTINATIONS,
	LIST_SUBSCRIPTIONS,
	LIST_ATTENTION,
};

struct destination_listing {
	struct exchange *exchange;
	enum destination_list list;
	const struct queue_view_query *query;
	json_t *keys; /* for a partial result; otherwise NULL */
};

static void add_view(void *context, const struct queue_view *view)
{
	const struct destination_listing *listing = context;
	const struct exchange *exchange = listing->exchange;

	json_array_append_new(exchange->handler.result,
			      (listing->list == LIST_ATTENTION
				       ? destination_stats_json
				       : destination_json)(exchange->op.admin, view));
	if (listing->keys)
		json_array_append_new(listing->keys, cursor_json(&listing->query->last));
}

static void list_views(struct exchange *exchange, enum destination_list list)
{
	const struct input *parameters = &exchange->query;
	struct slice cursor = input_string(parameters, "cursor");
	struct buffer name = {0};
	struct queue_sort_key after;
	struct queue_view_query query = {
		.type = input_choice(parameters, "type", destination_type_names, -1),
		.text = input_string(parameters, "q"),
		.after = cursor.length ? &after : NULL,
		.limit = input_page_limit(parameters),
		.item = add_view,
	};
	struct destination_listing listing = {.exchange = exchange,
					      .list = list,
					      .query = &query,
					      .keys = exchange->is_partial ? json_array() : NULL};

	exchange->handler.result = json_array();
	query.context = &listing;
	read_order(parameters, &query);
	if (cursor.length && !read_cursor(cursor, &after, &name))
		input_fail_cursor(parameters);
	if (exchange->fault.code == STATUS_OK && list == LIST_SUBSCRIPTIONS)
		admin_list_subscriptions(&exchange->op, exchange->target.ref, &query,
					 &exchange->fault);
	else if (exchange->fault.code == STATUS_OK && list == LIST_ATTENTION)
		admin_list_attention(&exchange->op, &query);
	else if (exchange->fault.code == STATUS_OK)
		admin_list_destinations(&exchange->op, &query);
	buffer_free(&name);
	if (!exchange_input_is_valid(exchange)) {
		json_decref(listing.keys);
		return;
	}

	json_t *page = output_page(json_incref(exchange->handler.result),
				   query.has_more ? cursor_json(&query.last) : json_null());

	output_set(page, "total", output_count(query.total));
	if (listing.keys)
		output_set(page, "keys", listing.keys);
	reply_json(exchange, MHD_HTTP_OK, page);
}

static int compare_cursors(struct slice a, struct slice b, void *query)
{
	struct queue_sort_key keys[2] = {0};
	struct buffer names[2] = {0};

	read_cursor(a, &keys[0], &names[0]);
	read_cursor(b, &keys[1], &names[1]);

	int order = queue_sort_keys_compare(&keys[0], &keys[1], query);

	buffer_free(&names[0]);
	buffer_free(&names[1]);
	return order;
}

static void merge_destinations(struct exchange *exchange, json_t *partials)
{
	struct queue_view_query query = {0};

	read_order(&exchange->query, &query);
	reply_json(
		exchange, MHD_HTTP_OK,
		merge_pages(partials, &(struct paging){.limit = input_page_limit(&exchange->query),
						       .compare = compare_cursors,
						       .context = &query,
						       .cursor_is_last = true}));
}

static void list_destinations(struct exchange *exchange)
{
	list_views(exchange, LIST_DESTINATIONS);
}

static void list_subscriptions(struct exchange *exchange)
{
	list_views(exchange, LIST_SUBSCRIPTIONS);
}

static void list_attention(struct exchange *exchange)
{
	list_views(exchange, LIST_ATTENTION);
}

enum chart_span destinations_read_span(const struct exchange *exchange)
{
	return (enum chart_span)input_choice(&exchange->query, "span", span_names, SPAN_HOUR);
}

static void show_history(struct exchange *exchange)
{
	enum chart_span span = destinations_read_span(exchange);
	struct admin *admin = exchange->op.admin;
	const struct admin_op *op = &exchange->op;
	struct queue_view view;
	struct chart chart;

	if (!exchange_input_is_valid(exchange))
		return;
	if (!admin_view_queue(op, exchange->target.ref, &view, &exchange->fault)) {
		reply_refusal(exchange, &exchange->fault);
		return;
	}
	admin_chart(admin, ONE_METER(view.meter), view.load.messages, span, &chart);

	json_t *history = chart_json(&chart, admin_now_ms(admin));

	/* A topic delivers nothing itself. Its subscriptions do. */
	if (view.ref.type == DESTINATION_QUEUE || view.ref.subscription.data) {
		struct duration_chart durations;

		admin_chart_durations(admin, view.meter, span, chart.count, &durations);
		chart_json_add_durations(history, &durations);
	}
	reply_json(exchange, MHD_HTTP_OK, history);
}

static void put_destination(struct exchange *exchange)
{
	struct buffer attributes = {0};

	input_attributes(&exchange->fields, NULL, &attributes);
	if (exchange_input_is_valid(exchange))
		admin_put_destination(exchange_admin_op(exchange, show_destination),
				      exchange->target.ref, buffer_slice(&attributes),
				      &exchange->handler.created);
	buffer_free(&attributes);
}

static void change_destination(struct exchange *exchange)
{
	struct buffer attributes = {0};

	input_attributes(&exchange->fields, NULL, &attributes);
	if (exchange_input_is_valid(exchange))
		admin_change_destination(exchange_admin_op(exchange, show_destination),
					 exchange->target.ref, buffer_slice(&attributes));
	buffer_free(&attributes);
}

static json_t *contents_json(const struct deletion_preview *contents)
{
	json_t *names = json_array();

	for (size_t i = 0; i < contents->named; i++)
		json_array_append_new(names, output_text(slice_of(contents->names[i])));
	return json_pack("{s:o, s:o, s:o}", "messages", output_count(contents->messages),
			 "subscriptions", output_count(contents->subscriptions), "subscription_ids",
			 names);
}

static uint64_t read_expected(const struct input *query, const char *name)
{
	return (uint64_t)input_integer(query, name, 0, INT64_MAX, INT64_MAX);
}

static void delete_destination(struct exchange *exchange)
{
	const struct input *query = &exchange->query;
	bool dry_run = input_bool(query, "dry_run", false);
	struct deletion_options deletion = {
		.force = input_bool(query, "force", false),
		.permanent = input_bool(query, "permanent", false),
		.expected_messages = read_expected(query, "expect_messages"),
		.expected_subscriptions = read_expected(query, "expect_subscriptions"),
	};
	struct deletion_preview contents;

	if (!exchange_input_is_valid(exchange))
		return;
	if (!dry_run)
		admin_delete_destination(exchange_admin_op(exchange, reply_no_content),
					 exchange->target.ref, &deletion);
	else if (admin_preview_deletion(&exchange->op, exchange->target.ref, &deletion, &contents,
					&exchange->fault))
		reply_json(exchange, MHD_HTTP_OK, contents_json(&contents));
	else
		reply_refusal(exchange, &exchange->fault);
}

static void put_subscription(struct exchange *exchange)
{
	struct slice selector = input_string(&exchange->fields, "selector");

	if (exchange_input_is_valid(exchange))
		admin_put_subscription(exchange_admin_op(exchange, show_destination),
				       exchange->target.ref, selector, &exchange->handler.created);
}

void destinations_change_pause(struct exchange *exchange, bool resume,
			       void (*on_success)(struct exchange *))
{
	static const char *const words[] = {"all", "producers", "consumers", NULL};
	static const enum pause_scope scopes[] = {PAUSE_ALL, PAUSE_PRODUCERS, PAUSE_CONSUMERS};
	struct pause_command command = {
		.resume = resume,
		.scope = scopes[input_choice(&exchange->fields, "scope", words, 0)],
	};

	if (exchange_input_is_valid(exchange))
		admin_pause(exchange_admin_op(exchange, on_success), exchange->target.ref, command);
}

static void pause_target(struct exchange *exchange)
{
	destinations_change_pause(exchange, false, show_destination);
}

static void resume_target(struct exchange *exchange)
{
	destinations_change_pause(exchange, true, show_destination);
}

static json_t *attribute_json(const struct attribute *attribute, const void *defaults)
{
	return json_pack("{s:s, s:s, s:b, s:o, s:o, s:s}", "name", attribute->name, "type",
			 attribute_type_names[attribute->type], "nullable", attribute->nullable,
			 "choices", output_words(attribute->choices), "default",
			 output_attribute(attribute, defaults), "help", attribute->help);
}

static void list_attributes(struct exchange *exchange)
{
	static const char *const owners[] = {"destination", "factory", "bridge", "alert", NULL};
	static const struct schema *const schemas[] = {&destination_schema, &factory_schema,
						       &bridge_schema, &alert_schema};
	const struct schema *schema = schemas[input_choice(&exchange->query, "of", owners, 0)];
	union attribute_values defaults;

	if (!exchange_input_is_valid(exchange))
		return;
	json_t *items = json_array();

	schema_init(schema, &defaults);
	for (size_t i = 0; i < schema->count; i++)
		json_array_append_new(items, attribute_json(&schema->table[i], &defaults));
	reply_paged(exchange, output_page(items, json_null()));
}

static bool destination_etag(const struct exchange *exchange, struct buffer *configuration)
{
	return admin_add_destination_configuration(&exchange->op, exchange->target.ref,
						   configuration);
}

#define SUBSCRIPTION "topics/{name}/subscriptions/{subscription}"
#define DELETES .response = "DeletionPreview", .statuses = "200 204", .audited = true

static const struct shape shapes[] = {
	{"DestinationType", .words = destination_type_names},
	{"PauseState", .words = pause_state_names},
	{"Scope", WORDS("all", "producers", "consumers")},
	{"Span", .words = span_names},
	{"Cause", .words = cause_names},
	{"AttributeOwner", WORDS("destination", "factory", "bridge")},
	{"DestinationRef", .fields = "type:DestinationType name:string subscription~string"},
	{"Pause", .fields = "state:PauseState by:string at:time reason:string?"},
	{"Rates", .fields = "in:number/sum out:number/sum"},
	{"Durations", .fields = "messages:[]integer mean_ms:[]number longest_ms:[]integer"},
	{"History", .fields = "start:time step_ms:integer depth:[]integer/sum in:[]number/sum "
			      "out:[]number/sum waiting~Durations with_consumer~Durations"},
	{"Finding", .fields = "cause:Cause sentence:string attention:boolean remedy:string? "
			      "place:DestinationRef? messages:integer for_ms:integer until~time "
			      "pause~Pause connection~id peer~string transaction~id job~id "
			      "bridge~string limit~string limit_value~integer"},
	{"Diagnosis", .fields = "+Finding also:Finding?"},
	{"Counts",
	 .fields =
		 "ready:integer scheduled:integer in_flight:integer retrying:integer held:integer"},
	{"Totals", .fields = "received:integer acknowledged:integer expired:integer "
			     "evicted:integer dead_lettered:integer discarded:integer"},
	{"DestinationStats",
	 .fields = "state:PauseState diagnosis:Diagnosis depth:integer bytes:integer counts:Counts "
		   "uncommitted:integer dead_letters:integer consumers:integer "
		   "oldest_age_ms:integer? rates:Rates drain_ms:integer? trend:[]integer "
		   "pause:Pause? job:id?"},
	{"AttentionItem", .fields = "place:DestinationRef +DestinationStats"},
	{"Destination",
	 .fields = "type:DestinationType name:string +DestinationStats node:string "
		   "producers:integer subscriptions~integer temporary:boolean created_at:time "
		   "totals:Totals attributes:Attributes attribute_sources~{}string"},
	{"Subscription", .fields = "id:string topic:string +DestinationStats durable:boolean "
				   "client_id:string? selector:string?"},
	{"Attributes", .attributes = &destination_schema},
	{"AttributeChange", .fields = "+Attributes inherit~[]string"},
	{"Attribute", .fields = "name:string type:string nullable:boolean choices:[]string? "
				"default:any help:string"},
	{"Forward", .fields = "queue:string selector~string?"},
	{"DeletionPreview",
	 .fields = "messages:integer subscriptions:integer subscription_ids:[]string"},
};

static const struct http_route routes[] = {
	{"GET", "attention", list_attention, SOMEWHERE(OBSERVE),
	 .summary = "List the destinations and subscriptions that are stuck, with the cause, "
		    "most urgent first.",
	 .parameters = PAGED, .item = "AttentionItem", .merge = merge_destinations},
	{"GET", "destinations", list_destinations, SOMEWHERE(OBSERVE),
	 .summary = "List queues and topics. Those of MQTT sessions are listed only if `q` starts "
		    "with `Penstock.Session.` or `Penstock.CleanSession.`.",
	 .parameters = "type q sort " PAGED, .item = "Destination", .merge = merge_destinations},
	{"GET", "D", show_destination, ON(OBSERVE), .summary = "Show a destination.",
	 .response = "P", .owner = &destination_owner, .etag = destination_etag},
	{"PUT", "D", put_destination, ON(MANAGE),
	 .summary = "Create a destination, or replace its attributes.", .body = "AttributeChange",
	 .response = "P", MAY_CREATE, .owner = &destination_owner, .etag = destination_etag},
	{"PATCH", "D", change_destination, ON(MANAGE),
	 .summary = "Change some attributes of a destination.", .body = "AttributeChange",
	 .response = "P", .audited = true, .owner = &destination_owner, .etag = destination_etag},
	{"DELETE", "D", delete_destination, ON(MANAGE),
	 .summary = "Delete a destination. If it holds messages, this needs `force`.",
	 .parameters = "force permanent dry_run expect_messages expect_subscriptions", DELETES,
	 .owner = &destination_owner, .etag = destination_etag},
	{"POST", "P/pause", pause_target, ON(MANAGE),
	 .summary = "Pause a destination or a subscription. Whatever is paused already stays "
		    "paused.",
	 .fields = "scope reason", .response = "P", .audited = true, .owner = &destination_owner},
	{"POST", "P/resume", resume_target, ON(MANAGE),
	 .summary = "Resume a paused destination or subscription.", .fields = "scope reason",
	 .response = "P", .audited = true, .owner = &destination_owner},
	{"GET", "P/history", show_history, ON(OBSERVE),
	 .summary =
		 "Get the history of the depth and rates of a destination or a subscription. "
		 "Except for a topic, it also has the time waiting and the time with the consumer.",
	 .parameters = "span", .response = "History", .owner = &destination_owner},
	{"GET", "attributes", list_attributes, LOGIN,
	 .summary = "Describe the attributes of destinations, factories or bridges.",
	 .parameters = "of " PAGED, .item = "Attribute"},
	{"GET", "topics/{name}/subscriptions", list_subscriptions, ON(OBSERVE),
	 .summary = "List a topic's subscriptions.", .parameters = "q sort " PAGED,
	 .item = "Subscription", .owner = &destination_owner},
	{"GET", SUBSCRIPTION, show_destination, ON(OBSERVE), .summary = "Show a subscription.",
	 .response = "P", .owner = &destination_owner, .etag = destination_etag},
	{"PUT", SUBSCRIPTION, put_subscription, ON(MANAGE),
	 .summary = "Create a durable subscription, or change its selector.", .fields = "selector",
	 .response = "P", MAY_CREATE, .owner = &destination_owner, .etag = destination_etag},
	{"DELETE", SUBSCRIPTION, delete_destination, ON(MANAGE),
	 .summary = "Delete a subscription with its messages. If it has a consumer, this needs "
		    "`force`.",
	 .parameters = "force permanent dry_run expect_messages", DELETES,
	 .owner = &destination_owner, .etag = destination_etag},
};

const struct http_resource destinations_resource = {
	.routes = routes,
	.route_count = COUNT_OF(routes),
	.shapes = shapes,
	.shape_count = COUNT_OF(shapes),
};
