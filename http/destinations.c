/* Routes for destinations and subscriptions. */

#include <inttypes.h>

#include "admin/policies.h"
#include "base/words.h"
#include "handlers.h"
#include "output.h"

static json_t *counts_json(const struct place_view *view)
{
	json_t *counts = json_object();

	for (enum entry_state state = 0; state < ENTRY_STATE_COUNT; state++)
		output_set(counts, entry_state_names[state], output_count(view->counts[state]));
	return counts;
}

static json_t *totals_json(const struct totals *totals)
{
	return json_pack("{s:o, s:o, s:o, s:o, s:o, s:o}", "received",
			 output_count(totals->received), "acknowledged",
			 output_count(totals->acknowledged), "expired",
			 output_count(totals->expired), "evicted", output_count(totals->evicted),
			 "dead_lettered", output_count(totals->dead_lettered), "discarded",
			 output_count(totals->discarded));
}

static json_t *place_json(const struct place_view *view)
{
	bool subscription = view->place.subscription.data;
	json_t *object = subscription ? json_object() : output_place(view->place);

	if (subscription) {
		output_set(object, "id", output_text(view->place.subscription));
		output_set(object, "topic", output_text(view->place.name));
	}
	output_set(object, "state", json_string(pause_state_names[view->state]));
	output_set(object, "depth", output_count(view->load.messages));
	output_set(object, "bytes", output_count(view->load.bytes));
	output_set(object, "counts", counts_json(view));
	output_set(object, "uncommitted", output_count(view->uncommitted));
	output_set(object, "consumers", output_count(view->consumers));
	output_set(object, "oldest_age_ms",
		   view->oldest_age_ms < 0 ? json_null() : json_integer(view->oldest_age_ms));
	output_set(object, "pause", output_pause(view->pause));
	output_set(object, "job", output_id(view->job_id));
	if (subscription) {
		output_set(object, "durable", json_boolean(view->durable));
		output_set(object, "client_id", output_text_or_null(slice_of(view->client_id)));
		output_set(object, "selector", output_text_or_null(view->selector));
		return object;
	}
	output_set(object, "producers", output_count(view->producers));
	if (view->place.type == DESTINATION_TOPIC)
		output_set(object, "subscriptions", output_count(view->subscriptions));
	output_set(object, "temporary", json_boolean(view->temporary));
	output_set(object, "created_at", output_time(view->created_ms));
	output_set(object, "totals", totals_json(view->totals));
	output_set(object, "attributes",
		   output_attributes(json_object(), &destination_schema, view->attributes));
	return object;
}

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
	struct place_view view;

	if (!admin_view_place(&exchange->call, exchange->place, &view, &exchange->fault)) {
		reply_refusal(exchange, &exchange->fault);
		return;
	}
	json_t *place = place_json(&view);

	if (view.attributes)
		output_set(place, "attribute_sources", sources_json(exchange));
	reply_json(exchange, exchange->created ? MHD_HTTP_CREATED : MHD_HTTP_OK, place);
}

static void add_place(void *items, const struct place_view *view)
{
	json_array_append_new(items, place_json(view));
}

/* A cursor is RANK.TYPE.NAME with the name in hex, so it is safe in a URL as it stands. */
static json_t *cursor_json(const struct place_key *key)
{
	struct buffer cursor = {0};

	buffer_printf(&cursor, "%" PRId64 ".%d.", key->rank, key->type);
	buffer_add_hex(&cursor, key->name);

	json_t *json = output_text(buffer_slice(&cursor));

	buffer_free(&cursor);
	return json;
}

static bool read_cursor(struct slice cursor, struct place_key *key, struct buffer *name)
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

static void read_order(const struct input *parameters, struct place_query *query)
{
	struct slice sort = input_string(parameters, "sort");
	int order = ORDER_NAME;

	query->descending = slice_take_prefix(&sort, "-");
	if (sort.length && parameters->fault->code == STATUS_OK)
		words_choose(place_order_names, sort, "sort", &order, parameters->fault);
	query->order = (enum place_order)MAX(order, 0);
}

static void list_places(struct exchange *exchange, bool subscriptions)
{
	const struct input *parameters = &exchange->query;
	struct slice cursor = input_string(parameters, "cursor");
	struct buffer name = {0};
	struct place_key after;
	struct place_query query = {
		.type = input_choice(parameters, "type", destination_type_names, -1),
		.text = input_string(parameters, "q"),
		.after = cursor.length ? &after : NULL,
		.limit = input_page_limit(parameters),
		.item = add_place,
		.context = exchange->result = json_array(),
	};

	read_order(parameters, &query);
	if (cursor.length && !read_cursor(cursor, &after, &name))
		input_fail_cursor(parameters);
	if (exchange->fault.code == STATUS_OK && subscriptions)
		admin_list_subscriptions(&exchange->call, exchange->place, &query,
					 &exchange->fault);
	else if (exchange->fault.code == STATUS_OK)
		admin_list_destinations(&exchange->call, &query);
	buffer_free(&name);
	if (!exchange_input_is_valid(exchange))
		return;

	json_t *page = output_page(json_incref(exchange->result),
				   query.has_more ? cursor_json(&query.last) : json_null());

	output_set(page, "total", output_count(query.total));
	reply_json(exchange, MHD_HTTP_OK, page);
}

void list_destinations(struct exchange *exchange)
{
	list_places(exchange, false);
}

void list_subscriptions(struct exchange *exchange)
{
	list_places(exchange, true);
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

void delete_destination(struct exchange *exchange)
{
	bool force = input_bool(&exchange->query, "force", false);

	if (exchange_input_is_valid(exchange))
		admin_delete_destination(exchange_call(exchange, reply_no_content), exchange->place,
					 force);
}

void put_subscription(struct exchange *exchange)
{
	struct slice selector = input_string(&exchange->fields, "selector");

	if (exchange_input_is_valid(exchange))
		admin_put_subscription(exchange_call(exchange, show_place), exchange->place,
				       selector, &exchange->created);
}

void delete_subscription(struct exchange *exchange)
{
	bool force = input_bool(&exchange->query, "force", false);

	if (exchange_input_is_valid(exchange))
		admin_delete_subscription(exchange_call(exchange, reply_no_content),
					  exchange->place, force);
}

static void change_pause(struct exchange *exchange, bool resume)
{
	static const char *const words[] = {"all", "producers", "consumers", NULL};
	static const enum pause_scope scopes[] = {PAUSE_ALL, PAUSE_PRODUCERS, PAUSE_CONSUMERS};
	struct pause_order order = {
		.resume = resume,
		.scope = scopes[input_choice(&exchange->fields, "scope", words, 0)],
		.reason = input_string(&exchange->fields, "reason"),
	};

	if (exchange_input_is_valid(exchange))
		admin_pause(exchange_call(exchange,
					  exchange->place.name.data ? show_place : show_broker),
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

static json_t *attribute_json(const struct attribute *attribute, const struct attributes *defaults)
{
	json_t *choices = attribute->choices ? json_array() : json_null();

	for (size_t i = 0; attribute->choices && attribute->choices[i]; i++)
		json_array_append_new(choices, json_string(attribute->choices[i]));
	return json_pack("{s:s, s:s, s:b, s:o, s:o, s:s}", "name", attribute->name, "type",
			 attribute_type_names[attribute->type], "nullable", attribute->nullable,
			 "choices", choices, "default", output_attribute(attribute, defaults),
			 "help", attribute->help);
}

void list_attributes(struct exchange *exchange)
{
	json_t *items = json_array();
	struct attributes defaults;

	schema_init(&destination_schema, &defaults);
	for (size_t i = 0; i < destination_schema.count; i++)
		json_array_append_new(items,
				      attribute_json(&destination_schema.table[i], &defaults));
	reply_json(exchange, MHD_HTTP_OK, output_page(items, json_null()));
}
