/* Routes for destinations and subscriptions. */

#include <inttypes.h>

#include "admin/definitions.h"
#include "admin/destinations/deletion.h"
#include "admin/destinations/destinations.h"
#include "admin/destinations/policies.h"
#include "format/keywords.h"
#include "http/api/handlers.h"
#include "http/cluster/merge.h"
#include "http/json/destination_json.h"
#include "http/json/output.h"

static json_t *sources_json(const struct exchange *exchange)
{
	json_t *sources = json_object();

	for (size_t i = 0; i < destination_schema.count; i++) {
		const struct attribute *attribute = &destination_schema.table[i];
		const struct policy *policy;
		bool own = admin_attribute_is_own(&exchange->call, exchange->place, attribute,
						  &policy);

		output_set(sources, attribute->name,
			   own      ? json_string("destination")
			   : policy ? json_sprintf("policy %s", policy->pattern)
				    : json_string("default"));
	}
	return sources;
}

void show_place(struct exchange *exchange)
{
	struct queue_view view;

	if (!admin_view_queue(&exchange->call, exchange->place, &view, &exchange->fault)) {
		reply_refusal(exchange, &exchange->fault);
		return;
	}
	json_t *place = destination_json(exchange->call.admin, &view);

	if (view.attributes)
		output_set(place, "attribute_sources", sources_json(exchange));
	reply_json(exchange, exchange->created ? MHD_HTTP_CREATED : MHD_HTTP_OK, place);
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

enum place_list {
	LIST_DESTINATIONS,
	LIST_SUBSCRIPTIONS,
	LIST_ATTENTION,
};

struct listing {
	struct exchange *exchange;
	enum place_list list;
	const struct queue_view_query *query;
	json_t *keys; /* of a share */
};

static void add_place(void *context, const struct queue_view *view)
{
	const struct listing *listing = context;
	const struct exchange *exchange = listing->exchange;

	json_array_append_new(exchange->result,
			      (listing->list == LIST_ATTENTION
				       ? destination_stats_json
				       : destination_json)(exchange->call.admin, view));
	if (listing->keys)
		json_array_append_new(listing->keys, cursor_json(&listing->query->last));
}

static void list_places(struct exchange *exchange, enum place_list list)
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
		.item = add_place,
	};
	struct listing listing = {exchange, list, &query,
				  exchange->is_partial ? json_array() : NULL};

	exchange->result = json_array();
	query.context = &listing;
	read_order(parameters, &query);
	if (cursor.length && !read_cursor(cursor, &after, &name))
		input_fail_cursor(parameters);
	if (exchange->fault.code == STATUS_OK && list == LIST_SUBSCRIPTIONS)
		admin_list_subscriptions(&exchange->call, exchange->place, &query,
					 &exchange->fault);
	else if (exchange->fault.code == STATUS_OK && list == LIST_ATTENTION)
		admin_list_attention(&exchange->call, &query);
	else if (exchange->fault.code == STATUS_OK)
		admin_list_destinations(&exchange->call, &query);
	buffer_free(&name);
	if (!exchange_input_is_valid(exchange)) {
		json_decref(listing.keys);
		return;
	}

	json_t *page = output_page(json_incref(exchange->result),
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

void merge_places(struct exchange *exchange, json_t *partials)
{
	struct queue_view_query query = {0};

	read_order(&exchange->query, &query);
	reply_json(exchange, MHD_HTTP_OK,
		   merge_pages(partials,
			       &(struct paging){input_page_limit(&exchange->query), compare_cursors,
						&query, .cursor_is_last = true}));
}

void list_destinations(struct exchange *exchange)
{
	list_places(exchange, LIST_DESTINATIONS);
}

void list_subscriptions(struct exchange *exchange)
{
	list_places(exchange, LIST_SUBSCRIPTIONS);
}

void list_attention(struct exchange *exchange)
{
	list_places(exchange, LIST_ATTENTION);
}

void show_history(struct exchange *exchange)
{
	enum chart_span span =
		(enum chart_span)input_choice(&exchange->query, "span", span_names, SPAN_HOUR);
	struct admin *admin = exchange->call.admin;
	const struct admin_op *call = &exchange->call;
	struct queue_view view;
	struct chart chart;

	if (!exchange_input_is_valid(exchange))
		return;
	if (!exchange->place.name.data) {
		admin_chart_broker(call, admin_view_broker(call).load.messages, span, &chart);
	} else if (admin_view_queue(call, exchange->place, &view, &exchange->fault)) {
		admin_chart(admin, ONE_METER(view.meter), view.load.messages, span, &chart);
	} else {
		reply_refusal(exchange, &exchange->fault);
		return;
	}
	reply_json(exchange, MHD_HTTP_OK, chart_json(&chart, admin_now_ms(admin)));
}

/* Each ends with the step that is under way. A node that has run for less time has fewer. */
static void add_series(json_t *sum, const json_t *more)
{
	for (size_t back = 1; back <= json_array_size(more); back++) {
		size_t index = json_array_size(sum) - back;
		const json_t *a = json_array_get(sum, index);
		const json_t *b = json_array_get(more, json_array_size(more) - back);

		json_array_set_new(
			sum, index,
			json_is_real(a)
				? json_real(json_real_value(a) + json_real_value(b))
				: json_integer(json_integer_value(a) + json_integer_value(b)));
	}
}

static int compare_lengths(const json_t *a, const json_t *b, void *context)
{
	(void)context;
	return (int)json_array_size(json_object_get(b, "depth")) -
	       (int)json_array_size(json_object_get(a, "depth"));
}

void merge_histories(struct exchange *exchange, json_t *partials)
{
	static const char *const series[] = {"depth", "in", "out"};
	json_t *charts = merge_sort(json_incref(partials), compare_lengths, NULL);
	json_t *sum = json_incref(json_array_get(charts, 0));

	for (size_t i = 1; i < json_array_size(charts); i++)
		for (size_t j = 0; j < COUNT_OF(series); j++)
			add_series(json_object_get(sum, series[j]),
				   json_object_get(json_array_get(charts, i), series[j]));
	json_decref(charts);
	reply_json(exchange, MHD_HTTP_OK, sum);
}

void put_destination(struct exchange *exchange)
{
	struct buffer attributes = {0};

	input_attributes(&exchange->fields, NULL, &attributes);
	if (exchange_input_is_valid(exchange))
		admin_put_destination(exchange_call(exchange, show_place), exchange->place,
				      buffer_slice(&attributes), &exchange->created);
	buffer_free(&attributes);
}

void change_destination(struct exchange *exchange)
{
	struct buffer attributes = {0};

	input_attributes(&exchange->fields, NULL, &attributes);
	if (exchange_input_is_valid(exchange))
		admin_change_destination(exchange_call(exchange, show_place), exchange->place,
					 buffer_slice(&attributes));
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

void delete_place(struct exchange *exchange)
{
	const struct input *query = &exchange->query;
	bool dry_run = input_bool(query, "dry_run", false);
	struct deletion_options deletion = {
		.force = input_bool(query, "force", false),
		.expected_messages = read_expected(query, "expect_messages"),
		.expected_subscriptions = read_expected(query, "expect_subscriptions"),
	};
	struct deletion_preview contents;

	if (!exchange_input_is_valid(exchange))
		return;
	if (!dry_run)
		admin_delete_destination(exchange_call(exchange, reply_no_content), exchange->place,
					 &deletion);
	else if (admin_preview_deletion(&exchange->call, exchange->place, &deletion, &contents,
					&exchange->fault))
		reply_json(exchange, MHD_HTTP_OK, contents_json(&contents));
	else
		reply_refusal(exchange, &exchange->fault);
}

void put_subscription(struct exchange *exchange)
{
	struct slice selector = input_string(&exchange->fields, "selector");

	if (exchange_input_is_valid(exchange))
		admin_put_subscription(exchange_call(exchange, show_place), exchange->place,
				       selector, &exchange->created);
}

static void change_pause(struct exchange *exchange, bool resume)
{
	static const char *const words[] = {"all", "producers", "consumers", NULL};
	static const enum pause_scope scopes[] = {PAUSE_ALL, PAUSE_PRODUCERS, PAUSE_CONSUMERS};
	struct pause_command order = {
		.resume = resume,
		.scope = scopes[input_choice(&exchange->fields, "scope", words, 0)],

	};

	if (exchange_input_is_valid(exchange))
		admin_pause(exchange_call(exchange, exchange->place.name.data
							    ? show_place
							    : show_changed_broker),
			    exchange->place, order);
}

void pause_place(struct exchange *exchange)
{
	change_pause(exchange, false);
}

void resume_place(struct exchange *exchange)
{
	change_pause(exchange, true);
}

static json_t *attribute_json(const struct attribute *attribute, const void *defaults)
{
	return json_pack("{s:s, s:s, s:b, s:o, s:o, s:s}", "name", attribute->name, "type",
			 attribute_type_names[attribute->type], "nullable", attribute->nullable,
			 "choices", output_words(attribute->choices), "default",
			 output_attribute(attribute, defaults), "help", attribute->help);
}

void list_attributes(struct exchange *exchange)
{
	static const char *const owners[] = {"destination", "factory", "bridge", NULL};
	static const struct schema *const schemas[] = {&destination_schema, &factory_schema,
						       &bridge_schema};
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
