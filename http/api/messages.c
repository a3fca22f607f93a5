/* Routes that send, browse and edit messages. */

#include <inttypes.h>

#include "admin/messages/messages.h"
#include "base/fields.h"
#include "broker/api/browse_page.h"
#include "broker/ingress/send_batch.h"
#include "http/api/handlers.h"
#include "http/json/body_text.h"
#include "http/json/filter_json.h"
#include "http/json/message_input.h"
#include "http/json/message_json.h"
#include "http/json/output.h"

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
			messages[i] = message_from_json(&input, &exchange->call);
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

static json_t *browsed_json(const struct exchange *exchange, const struct envelope *envelope)
{
	json_t *object = message_json(envelope, exchange->max_body_bytes);

	body_text_to_json(object, envelope->message, exchange->max_body_bytes);
	return object;
}

static void add_message(struct browse *browse, const struct envelope *envelope)
{
	struct exchange *exchange = exchange_of(browse);

	json_array_append_new(exchange->result, browsed_json(exchange, envelope));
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
	uint64_t priority = BROWSE_START.priority;
	uint64_t position = BROWSE_START.position;

	input_pair_cursor(query, &priority, &position);
	if (priority >= PRIORITY_COUNT)
		input_fail_cursor(query);
	return (struct scan_point){(unsigned)priority, position};
}

void list_messages(struct exchange *exchange)
{
	struct buffer ids = {0};
	struct filter_spec filter = filter_from_query(&exchange->query, false, &ids);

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
	buffer_free(&ids);
}

/* One message, kept from its browse until that has ended. */
struct kept_message {
	struct entry entry;
	struct envelope envelope;
};

static void drop_message(void *work)
{
	struct kept_message *kept = work;

	blob_release(kept->entry.provenance);
	message_release(kept->envelope.message);
}

static void keep_message(struct browse *browse, const struct envelope *envelope)
{
	struct kept_message *kept =
		exchange_new_state(exchange_of(browse), sizeof(*kept), drop_message);

	kept->entry = *envelope->entry;
	kept->envelope = *envelope;
	kept->envelope.entry = &kept->entry;
	blob_retain(kept->entry.provenance);
	message_retain(envelope->message);
}

static void turn_to_original(struct kept_message *kept, struct status *status)
{
	struct message *original =
		kept->envelope.message ? message_original(kept->envelope.message) : NULL;

	if (!original) {
		status_set(status, STATUS_NOT_FOUND,
			   "Message %" PRIu64 " has not been edited; leave out `original`.",
			   kept->entry.id);
		return;
	}
	message_release(kept->envelope.message);
	kept->envelope.message = original;
	kept->entry.body_bytes = (uint32_t)original->body.length;
	kept->entry.priority = original->headers.priority & 0xfU;
}

static void finish_one(struct browse *browse, const struct scan_point *next)
{
	struct exchange *exchange = exchange_of(browse);

	(void)next;
	if (!exchange->work)
		status_set(&exchange->fault, STATUS_NOT_FOUND,
			   "There is no message %" PRIu64
			   " here; it may have been consumed or moved.",
			   exchange->id);
	else if (input_bool(&exchange->query, "original", false))
		turn_to_original(exchange->work, &exchange->fault);
	if (exchange_input_is_valid(exchange))
		exchange->when_done(exchange);
}

static void browse_one(struct exchange *exchange, void (*when_found)(struct exchange *))
{
	struct buffer id = {0};

	fields_add_varint(&id, exchange->id);
	exchange->when_done = when_found;
	exchange->browse = (struct browse){
		.from = BROWSE_START, .limit = 1, .item = keep_message, .done = finish_one};
	start_browse(exchange, &(struct filter_spec){.has_ids = true, .ids = buffer_slice(&id)});
	buffer_free(&id);
}

static const struct envelope *kept_envelope(const struct exchange *exchange)
{
	return &((const struct kept_message *)exchange->work)->envelope;
}

static bool is_readable(struct exchange *exchange)
{
	if (!kept_envelope(exchange)->message)
		status_set(&exchange->fault, STATUS_DAMAGED,
			   "The message is damaged in the store; restore a backup, or purge it.");
	return exchange_input_is_valid(exchange);
}

static void reply_kept_json(struct exchange *exchange)
{
	reply_json(exchange, MHD_HTTP_OK, browsed_json(exchange, kept_envelope(exchange)));
}

void show_message(struct exchange *exchange)
{
	exchange->max_body_bytes =
		(size_t)input_integer(&exchange->query, "max_body_bytes", 0, INT32_MAX, INT32_MAX);
	browse_one(exchange, reply_kept_json);
}

/* Never under the producer's content type: a browser would run that as one of our pages. */
static void reply_kept_body(struct exchange *exchange)
{
	if (!is_readable(exchange))
		return;
	reply_bytes(exchange, MHD_HTTP_OK, "application/octet-stream",
		    kept_envelope(exchange)->message->body);
	reply_header(exchange, "Content-Disposition", "attachment");
}

void show_message_body(struct exchange *exchange)
{
	browse_one(exchange, reply_kept_body);
}

static void replace_kept(struct exchange *exchange)
{
	const struct entry *entry = kept_envelope(exchange)->entry;

	if (!is_readable(exchange))
		return;
	struct message_edit replacement = {entry->position, entry->id, entry->message_id,
					   .retry = input_bool(&exchange->fields, "retry", false)};

	replacement.message =
		message_from_edit(&exchange->fields, kept_envelope(exchange), &exchange->call);
	if (exchange_input_is_valid(exchange))
		admin_replace_message(exchange_call(exchange, reply_no_content), exchange->place,
				      &replacement);
	message_release(replacement.message);
}

void edit_message(struct exchange *exchange)
{
	browse_one(exchange, replace_kept);
}
