#include "message_json.h"

#include "base/base64.h"
#include "base/text.h"
#include "base/timestamp.h"
#include "output.h"

static struct slice read_body(const struct input *input, struct headers *headers,
			      struct buffer *decoded)
{
	struct slice text = input_string(input, "body");
	struct slice base64 = input_string(input, "body_base64");

	if (!text.data == !base64.data)
		input_fail(input, "%sbody or %sbody_base64 is needed, and not both.", input->prefix,
			   input->prefix);
	headers->body_type = text.data ? BODY_TEXT : BODY_BYTES;
	if (text.data)
		return text;
	if (!base64_decode(decoded, base64))
		input_fail(input, "%sbody_base64 is not base64; for text, use body.",
			   input->prefix);
	return buffer_slice(decoded);
}

static void read_times(const struct input *input, struct headers *headers, int64_t now_ms)
{
	int64_t ttl_ms = input_integer(input, "ttl_ms", 0, 1000 * YEAR_MS, 0);
	int64_t delay_ms = input_integer(input, "delay_ms", 0, 1000 * YEAR_MS, 0);

	headers->expires_ms = ttl_ms ? now_ms + ttl_ms : 0;
	headers->deliver_at_ms = input_time(input, "deliver_at");
	if (delay_ms && headers->deliver_at_ms)
		input_fail(input, "%sdeliver_at stands in place of delay_ms; give one of them.",
			   input->prefix);
	if (delay_ms)
		headers->deliver_at_ms = now_ms + delay_ms;
}

struct message *message_from_json(const struct input *input, int64_t now_ms)
{
	input_allow(input, MESSAGE_FIELDS);

	struct input properties = input_object(input, "properties", "properties.");
	struct place reply_to = input_place(input, "reply_to", "reply_to.");
	struct headers headers = {
		.priority = (uint8_t)input_integer(input, "priority", 0, PRIORITY_COUNT - 1,
						   PRIORITY_DEFAULT),
		.persistent = input_bool(input, "persistent", true),
		.message_id = input_string(input, "message_id"),
		.correlation_id = input_string(input, "correlation_id"),
		.type = input_string(input, "type"),
		.content_type = input_string(input, "content_type"),
		.reply_to = {reply_to.type, .name = reply_to.name},
	};
	struct message *message = NULL;
	struct buffer encoded = {0};
	struct buffer decoded = {0};
	struct slice body = read_body(input, &headers, &decoded);

	read_times(input, &headers, now_ms);
	input_properties(&properties, &encoded);
	headers.properties = buffer_slice(&encoded);
	if (input->fault->code == STATUS_OK &&
	    (!reply_to.name.data ||
	     name_check(reply_to.name, "The name in reply_to", input->fault)))
		message = message_create(&headers, body, now_ms, input->fault);
	buffer_free(&encoded);
	buffer_free(&decoded);
	return message;
}

static json_t *history_json(const struct trail *trail)
{
	json_t *history = json_array();

	for (size_t i = trail->hop_count; i-- > 0;)
		json_array_append_new(history, json_pack("{s:o, s:o, s:o}", "from",
							 output_place(trail->hops[i].from), "at",
							 output_time(trail->hops[i].at_ms), "job",
							 output_id(trail->hops[i].job_id)));
	return history;
}

static void add_entry(json_t *object, const struct envelope *envelope)
{
	const struct entry *entry = envelope->entry;
	const struct trail *trail = &envelope->trail;

	output_set(object, "id", output_id(entry->id));
	output_set(object, "state", json_string(entry_state_names[entry->state]));
	output_set(object, "kind", json_string(message_kind_names[trail->kind]));
	output_set(object, "priority", json_integer(entry->priority));
	output_set(object, "delivery_count",
		   json_integer(entry->failures + !entry_is_waiting(entry)));
	output_set(object, "redelivered", json_boolean(entry_is_redelivered(entry)));
	output_set(object, "body_bytes", output_count(entry->body_bytes));
	output_set(object, "arrived_at", output_time(entry->arrived_ms));
	output_set(object, "deliver_at", output_time(entry->due_ms));
	output_set(object, "expires_at", output_time(entry->expires_ms));
	output_set(object, "history", history_json(trail));
	if (trail->via.length)
		output_set(object, "topic", output_text(trail->via));
	if (trail->kind == KIND_NORMAL)
		return;
	output_set(object, "origin", output_place(trail->origin.from));
	output_set(object, "cause", output_text(trail->cause));
	output_set(object, "dead_lettered_at", output_time(trail->origin.at_ms));
}

static json_t *properties_json(struct slice encoded)
{
	struct reader reader = reader_of(encoded);
	json_t *properties = json_object();

	for (struct property property; properties_next(&reader, &property);)
		json_object_setn_new(properties, property.name.data, property.name.length,
				     output_value(property.value));
	return properties;
}

static void add_headers(json_t *object, const struct headers *headers)
{
	struct place reply_to = {headers->reply_to.type, .name = headers->reply_to.name};

	output_set(object, "message_id", output_text_or_null(headers->message_id));
	output_set(object, "persistent", json_boolean(headers->persistent));
	output_set(object, "sent_at", output_time(headers->timestamp_ms));
	output_set(object, "correlation_id", output_text_or_null(headers->correlation_id));
	output_set(object, "type", output_text_or_null(headers->type));
	output_set(object, "content_type", output_text_or_null(headers->content_type));
	output_set(object, "reply_to", reply_to.name.length ? output_place(reply_to) : json_null());
	output_set(object, "properties", properties_json(headers->properties));
}

static bool is_shown_as_text(enum body_type type, struct slice text)
{
	/* A NUL marks bytes as binary, unless the producer said that they are text. */
	return type != BODY_OBJECT && text_is_utf8(text) &&
	       (type == BODY_TEXT || !slice_has(text, '\0'));
}

static void add_body(json_t *object, const struct message *message, size_t max_bytes)
{
	enum body_type type = message->headers.body_type;
	struct buffer built = {0};
	struct slice body =
		message_add_json(&built, message, max_bytes) ? buffer_slice(&built) : message->body;
	struct slice text = text_prefix(body, max_bytes);

	output_set(object, "body_type", json_string(body_type_names[type]));
	if (built.length || is_shown_as_text(type, text)) {
		output_set(object, "body", output_text(text));
	} else {
		base64_encode(&built, slice_prefix(body, max_bytes));
		output_set(object, "body_base64", output_text(buffer_slice(&built)));
	}
	if (body.length > max_bytes)
		output_set(object, "body_truncated", json_true());
	buffer_free(&built);
}

json_t *message_json(const struct envelope *envelope, size_t max_body_bytes)
{
	json_t *object = json_object();

	add_entry(object, envelope);
	if (envelope->message) {
		add_headers(object, &envelope->message->headers);
		add_body(object, envelope->message, max_body_bytes);
	} else {
		output_set(object, "damaged", json_true());
	}
	return object;
}
