/* Routes that send and browse messages. */

#include <inttypes.h>

#include "base/fields.h"
#include "filter_json.h"
#include "handlers.h"
#include "message_json.h"
#include "output.h"

static void reply_ids(struct exchange *exchange)
{
	json_t *ids = json_array();

	for (size_t i = 0; i < exchange->id_count; i++)
		json_array_append_new(ids, output_id(exchange->ids[i]));
	reply_json(exchange, MHD_HTTP_CREATED, json_pack("{s:o}", "ids", ids));
}

static void read_messages(struct exchange *exchange, struct message **messages, size_t count)
{
	json_t *body = exchange->fields.object;
	struct input input = exchange->fields;

	for (size_t i = 0; i < count; i++) {
		input.object = json_is_array(body) ? json_array_get(body, i) : body;
		if (json_is_object(input.object))
			messages[i] = message_from_json(&input, admin_now_ms(exchange->call.admin));
		else
			input_fail(&input,
				   "A message must be an object, such as {\"body\": \"text\"}.");
		if (messages[i])
			continue;
		if (json_is_array(body))
			status_prefix(&exchange->fault,
				      "Nothing was sent, because of the message at index %zu. ", i);
		return;
	}
}

void send_messages(struct exchange *exchange)
{
	json_t *body = exchange->fields.object;
	size_t count = json_is_array(body) ? json_array_size(body) : 1;

	if (count > LIMIT_SEND_BATCH) {
		status_set(&exchange->fault, STATUS_TOO_LARGE,
			   "The list has %zu messages, and the limit is %d; send it in several "
			   "requests.",
			   count, LIMIT_SEND_BATCH);
		reply_refusal(exchange, &exchange->fault);
		return;
	}
	struct message **messages = memory_zeroed(count, sizeof(struct message *));

	exchange->ids = memory_zeroed(count, sizeof(*exchange->ids));
	exchange->id_count = count;
	read_messages(exchange, messages, count);
	if (exchange_input_is_valid(exchange))
		admin_send(exchange_call(exchange, reply_ids),
			   (struct send_batch){{exchange->place.type, .name = exchange->place.name},
					       messages,
					       count,
					       .ids = exchange->ids},
			   slice_of(exchange_header(exchange, "Idempotency-Key")));
	for (size_t i = 0; i < count; i++)
		message_release(messages[i]);
	free(messages);
}

static struct exchange *exchange_of(struct browse *browse)
{
	return CONTAINER_OF(browse, struct exchange, browse);
}

static void start_browse(struct exchange *exchange, const struct filter_spec *filter)
{
	if (exchange->fault.code == STATUS_OK)
		admin_browse(&exchange->call, exchange->place, filter, &exchange->browse,
			     &exchange->fault);
	exchange_input_is_valid(exchange);
}

static void add_message(struct browse *browse, const struct envelope *envelope)
{
	struct exchange *exchange = exchange_of(browse);

	json_array_append_new(exchange->result, message_json(envelope, exchange->max_body_bytes));
}

static void reply_page(struct browse *browse, const struct scan_point *next)
{
	struct exchange *exchange = exchange_of(browse);
	json_t *cursor =
		next ? json_sprintf("%u.%" PRIu64, next->priority, next->position) : json_null();

	reply_json(exchange, MHD_HTTP_OK, output_page(json_incref(exchange->result), cursor));
}

static struct scan_point read_cursor(const struct input *query)
{
	struct slice cursor = input_string(query, "cursor");
	struct slice before;
	struct slice after;
	uint64_t priority;
	uint64_t position;

	if (slice_cut(cursor, '.', &before, &after) && slice_to_u64(before, &priority) &&
	    priority < PRIORITY_COUNT && slice_to_u64(after, &position))
		return (struct scan_point){(unsigned)priority, position};
	if (cursor.length)
		input_fail_cursor(query);
	return BROWSE_START;
}

void list_messages(struct exchange *exchange)
{
	struct filter_spec filter = filter_from_query(&exchange->query);

	exchange->result = json_array();
	exchange->max_body_bytes =
		(size_t)input_integer(&exchange->query, "max_body_bytes", 0, LIMIT_LIST_BODY_BYTES,
				      LIMIT_LIST_BODY_BYTES);
	exchange->browse = (struct browse){
		.from = read_cursor(&exchange->query),
		.limit = input_page_limit(&exchange->query),
		.item = add_message,
		.done = reply_page,
	};
	start_browse(exchange, &filter);
}

/* The answer waits for the browse's end, since that uses the exchange until then. */
static void finish_one(struct browse *browse, const struct scan_point *next)
{
	struct exchange *exchange = exchange_of(browse);

	(void)next;
	if (exchange->found)
		exchange->when_done(exchange);
	else if (exchange_input_is_valid(exchange)) {
		status_set(&exchange->fault, STATUS_NOT_FOUND,
			   "There is no message %" PRIu64
			   " here; it may have been consumed or moved.",
			   exchange->id);
		reply_refusal(exchange, &exchange->fault);
	}
}

static void browse_one(struct exchange *exchange,
		       void (*item)(struct browse *, const struct envelope *),
		       void (*when_found)(struct exchange *))
{
	struct buffer id = {0};

	fields_add_varint(&id, exchange->id);
	exchange->when_done = when_found;
	exchange->browse =
		(struct browse){.from = BROWSE_START, .limit = 1, .item = item, .done = finish_one};
	start_browse(exchange, &(struct filter_spec){.has_ids = true, .ids = buffer_slice(&id)});
	buffer_free(&id);
}

static void keep_json(struct browse *browse, const struct envelope *envelope)
{
	struct exchange *exchange = exchange_of(browse);

	exchange->found = true;
	exchange->result = message_json(envelope, exchange->max_body_bytes);
}

static void reply_kept_json(struct exchange *exchange)
{
	reply_json(exchange, MHD_HTTP_OK, json_incref(exchange->result));
}

void show_message(struct exchange *exchange)
{
	exchange->max_body_bytes =
		(size_t)input_integer(&exchange->query, "max_body_bytes", 0, INT32_MAX, INT32_MAX);
	browse_one(exchange, keep_json, reply_kept_json);
}

static void keep_body(struct browse *browse, const struct envelope *envelope)
{
	struct exchange *exchange = exchange_of(browse);

	exchange->found = envelope->message;
	if (envelope->message)
		buffer_add(&exchange->body, envelope->message->body);
	else
		status_set(&exchange->fault, STATUS_DAMAGED,
			   "The message is damaged in the store; restore a backup, or purge it.");
}

/* Never under the producer's content type: a browser would run that as one of our pages. */
static void reply_kept_body(struct exchange *exchange)
{
	reply_bytes(exchange, MHD_HTTP_OK, "application/octet-stream",
		    buffer_slice(&exchange->body));
	reply_header(exchange, "Content-Disposition", "attachment");
}

void show_message_body(struct exchange *exchange)
{
	browse_one(exchange, keep_body, reply_kept_body);
}
