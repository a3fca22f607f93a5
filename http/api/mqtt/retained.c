/* The retained messages of topics. Loop thread. */
#include "admin/mqtt/retained_list.h"
#include "http/api/jobs.h"
#include "http/api/mqtt/mqtt_json.h"
#include "http/api/resources.h"
#include "http/json/body_text.h"
#include "http/json/filter_json.h"
#include "http/json/message_json.h"
#include "http/json/output.h"

struct retained_request {
	struct retained_list list;
	struct buffer cursor;
	size_t max_body_bytes;
};

static void drop_request(void *state)
{
	struct retained_request *request = state;

	retained_list_stop(&request->list);
	buffer_free(&request->cursor);
}

/* The result has a null for each message that has yet to come, or has gone. */
static void add_message(struct admin_op *op, size_t index, const struct envelope *envelope)
{
	struct exchange *exchange = CONTAINER_OF(op, struct exchange, op);
	const struct retained_request *request = exchange->handler.state;
	json_t *message = message_json(envelope, request->max_body_bytes);

	body_text_to_json(message, envelope->message, request->max_body_bytes);
	output_set_topic(message, (struct address){.type = DESTINATION_TOPIC,
						   .name = envelope->provenance.via});
	output_set(message, "qos", json_integer(envelope->provenance.match.qos));
	while (json_array_size(exchange->handler.result) <= index)
		json_array_append_new(exchange->handler.result, json_null());
	json_array_set_new(exchange->handler.result, index, message);
}

static void reply_page(struct exchange *exchange)
{
	const struct retained_request *request = exchange->handler.state;
	json_t *items = exchange->handler.result;

	if (!exchange_may_proceed(exchange))
		return;
	for (size_t i = json_array_size(items); i-- > 0;)
		if (json_is_null(json_array_get(items, i)))
			json_array_remove(items, i);
	reply_json(exchange, MHD_HTTP_OK,
		   output_name_page(json_incref(items), &request->list.page));
}

static void list_retained(struct exchange *exchange)
{
	const struct input *query = &exchange->query;
	struct retained_request *request =
		exchange_new_state(exchange, sizeof(*request), drop_request);
	struct buffer ids = {0};
	struct filter_spec filter = filter_from_query(query, false, &ids);

	exchange->handler.result = json_array();
	request->max_body_bytes = (size_t)input_integer(
		query, "max_body_bytes", 0, LIMIT_LIST_BODY_BYTES, LIMIT_LIST_BODY_BYTES);
	request->list.page = input_name_page(query, &request->cursor);
	request->list.item = add_message;
	if (exchange_input_is_valid(exchange))
		admin_list_topics_retained(exchange_admin_op(exchange, reply_page), &filter,
					   &request->list);
	buffer_free(&ids);
}

static void purge_retained(struct exchange *exchange)
{
	jobs_start_purge(exchange, (struct queue_ref){.type = DESTINATION_QUEUE,
						      .name = SLICE(RETAINED_QUEUE)});
}

static const struct shape shapes[] = {
	{"RetainedMessage", .fields = "mqtt_topic:string qos:integer +Message"},
};

static const struct http_route routes[] = {
	{"GET", "mqtt/retained", list_retained, SOMEWHERE(BROWSE),
	 .summary = "List the retained message of each topic that you may browse, by topic.",
	 .parameters = "topics spelling max_body_bytes " PAGED, .item = "RetainedMessage",
	 .owner = &main_slot_owner},
	{"POST", "mqtt/retained/purge", purge_retained, SOMEWHERE(MANAGE),
	 .summary = "Start a job that deletes the retained messages of topics, and keeps them in "
		    "the trash. It needs manage on all that `filter.topics` can match.",
	 .fields = "permanent filter dry_run mark rate reason", STARTS_JOB,
	 .owner = &main_slot_owner},
};

const struct http_resource mqtt_retained_resource = {
	.routes = routes,
	.route_count = COUNT_OF(routes),
	.shapes = shapes,
	.shape_count = COUNT_OF(shapes),
};
