/* Routes for bridges. */
#include "admin/bridges/bridges.h"

#include "http/api/handlers.h"
#include "http/cluster/merge.h"
#include "http/json/output.h"

/* What GET gives besides attributes, so that it can be put back as it is. */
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
			 remote_client_id(bridge->broker, bridge->id).text, "name",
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
		output_text_or_null(slice_of(bridge->remote ? bridge->remote->product : "")),
		"waiting", count_or_null(view.waiting), "in_flight",
		output_count(bridge->in_flight), "lag_ms", count_or_null(view.lag_ms), "totals",
		totals_json(&bridge->totals), "remote_subscription",
		remote_subscription_json(bridge), "last_error",
		output_text_or_null(slice_of(bridge->last_error)), "last_error_at",
		output_time(bridge->last_error_ms));

	return output_attributes(object, &bridge_schema, &bridge->attributes);
}

void list_bridges(struct exchange *exchange)
{
	json_t *items = json_array();

	array_each(bridge, &exchange->call.admin->bridges)
		if (ownership_serves(&(*bridge)->broker->ownership, bridge_slot(*bridge)))
			json_array_append_new(items, bridge_json(admin_view_of_bridge(*bridge)));
	reply_paged(exchange, output_page(items, json_null()));
}

static int compare_names(const json_t *a, const json_t *b, void *context)
{
	(void)context;
	return slice_compare(input_slice(json_object_get(a, "name")),
			     input_slice(json_object_get(b, "name")));
}

void merge_bridges(struct exchange *exchange, json_t *partials)
{
	reply_paged(exchange,
		    output_page(merge_sort(merge_lists(partials, "items"), compare_names, NULL),
				json_null()));
}

void show_bridge(struct exchange *exchange)
{
	struct bridge_view view;

	if (admin_view_bridge(exchange->call.admin, exchange->place.name, &view, &exchange->fault))
		reply_json(exchange, exchange->created ? MHD_HTTP_CREATED : MHD_HTTP_OK,
			   bridge_json(view));
	else
		reply_refusal(exchange, &exchange->fault);
}

static void configure(struct exchange *exchange, bool replace)
{
	struct buffer attributes = {0};

	input_attributes(&exchange->fields, SHOWN_FIELDS, &attributes);
	if (exchange_input_is_valid(exchange))
		admin_put_bridge(exchange_call(exchange, show_bridge), exchange->place.name,
				 buffer_slice(&attributes), replace, &exchange->created);
	buffer_free(&attributes);
}

void put_bridge(struct exchange *exchange)
{
	configure(exchange, true);
}

void change_bridge(struct exchange *exchange)
{
	configure(exchange, false);
}

static void reply_deleted(struct exchange *exchange)
{
	if (json_is_object(exchange->result))
		reply_json(exchange, MHD_HTTP_OK,
			   json_pack("{s:O}", "remote_subscription", exchange->result));
	else
		reply_no_content(exchange);
}

void delete_bridge(struct exchange *exchange)
{
	bool force = input_bool(&exchange->query, "force", false);
	int64_t expected_messages =
		input_integer(&exchange->query, "expect_messages", 0, INT64_MAX, INT64_MAX);
	struct bridge_view view;

	if (!exchange_input_is_valid(exchange))
		return;
	if (!admin_view_bridge(exchange->call.admin, exchange->place.name, &view,
			       &exchange->fault)) {
		reply_refusal(exchange, &exchange->fault);
		return;
	}
	exchange->result = remote_subscription_json(view.bridge);
	admin_delete_bridge(exchange_call(exchange, reply_deleted), exchange->place.name, force,
			    (uint64_t)expected_messages);
}

void pause_bridge(struct exchange *exchange)
{
	admin_pause_bridge(exchange_call(exchange, show_bridge), exchange->place.name, true);
}

void resume_bridge(struct exchange *exchange)
{
	admin_pause_bridge(exchange_call(exchange, show_bridge), exchange->place.name, false);
}

static void drop_test(void *test)
{
	bridge_test_abandon(test);
}

static void show_test(struct exchange *exchange)
{
	const struct bridge_test *test = exchange->work;

	reply_json(exchange, MHD_HTTP_OK,
		   json_pack("{s:b, s:o, s:o}", "connected", !test->failure.code, "product",
			     output_text_or_null(slice_of(test->product)), "error",
			     output_text_or_null(slice_of(test->failure.detail))));
}

void test_bridge(struct exchange *exchange)
{
	struct bridge_test *test = exchange_new_state(exchange, sizeof(*test), drop_test);
	struct buffer attributes = {0};

	input_attributes(&exchange->fields, SHOWN_FIELDS, &attributes);
	if (exchange_input_is_valid(exchange))
		admin_test_bridge(exchange_call(exchange, show_test), exchange->place.name,
				  buffer_slice(&attributes), test);
	buffer_free(&attributes);
}
