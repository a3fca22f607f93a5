#include "http/json/message_json.h"

#include "base/text.h"

#include "http/json/output.h"
#include "http/json/property_json.h"

static json_t *history_json(const struct provenance *provenance)
{
	json_t *history = json_array();

	for (size_t i = provenance->hop_count; i-- > 0;)
		json_array_append_new(history,
				      json_pack("{s:o, s:o, s:o, s:s}", "from",
						output_ref(provenance->hops[i].from), "at",
						output_time(provenance->hops[i].at_ms), "job",
						output_id(provenance->hops[i].job_id), "way",
						hop_kind_names[provenance->hops[i].kind]));
	return history;
}

static void add_entry(json_t *object, const struct envelope *envelope)
{
	const struct entry *entry = envelope->entry;
	const struct provenance *provenance = &envelope->provenance;
	struct address sent_to = provenance->sent_to.name.length || !envelope->message
					 ? provenance->sent_to
					 : envelope->message->headers.sent_to;

	output_set(object, "id", output_id(entry->id));
	output_set(object, "state", json_string(entry_state_names[entry->state]));
	output_set(object, "kind", json_string(message_kind_names[provenance->kind]));
	output_set(object, "priority", json_integer(entry->priority));
	output_set(object, "delivery_count",
		   json_integer(entry->failures + !entry_is_waiting(entry)));
	output_set(object, "redelivered", json_boolean(entry_is_redelivered(entry)));
	output_set(object, "body_bytes", output_count(entry->body_bytes));
	output_set(object, "arrived_at", output_time(entry->arrived_ms));
	output_set(object, "deliver_at", output_time(entry->due_ms));
	output_set(object, "expires_at", output_time(entry->expires_ms));
	output_set(object, "history", history_json(provenance));
	if (provenance->via.length)
		output_set(object, "topic", output_text(provenance->via));
	if (sent_to.name.length)
		output_set(object, "sent_to",
			   output_ref((struct queue_ref){sent_to.type, .name = sent_to.name}));
	if (provenance->kind == MESSAGE_KIND_NORMAL)
		return;
	output_set(object, "origin", output_ref(provenance->origin.from));
	output_set(object, "cause", output_text(provenance->cause));
	output_set(object, "dead_lettered_at", output_time(provenance->origin.at_ms));
}

static json_t *address_json(struct address address)
{
	if (!address.name.length)
		return json_null();
	json_t *json = output_ref((struct queue_ref){address.type, .name = address.name});

	if (address.temporary)
		output_set(json, "temporary", json_true());
	return json;
}

static json_t *header_json(struct slice text, bool exact)
{
	return exact && text.length ? exact_text_json(text) : output_text_or_null(text);
}

static void add_headers(json_t *object, const struct headers *headers, bool exact)
{
	output_set(object, "message_id", header_json(headers->message_id, exact));
	output_set(object, "persistent", json_boolean(headers->persistent));
	output_set(object, "sent_at", output_time(headers->timestamp_ms));
	output_set(object, "correlation_id", header_json(headers->correlation_id, exact));
	output_set(object, "type", header_json(headers->type, exact));
	output_set(object, "content_type", header_json(headers->content_type, exact));
	output_set(object, "reply_to", address_json(headers->reply_to));
	properties_to_json(object, headers->properties, exact);
	if (headers->edited_ms)
		output_set(object, "edited",
			   json_pack("{s:o, s:o}", "by", output_text(headers->edited_by), "at",
				     output_time(headers->edited_ms)));
	output_set(object, "body_type", json_string(body_type_names[headers->body_type]));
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

	if (built.length || is_shown_as_text(type, text))
		output_set(object, "body", output_text(text));
	else
		output_set(object, "body_base64", output_base64(slice_prefix(body, max_bytes)));
	if (body.length > max_bytes)
		output_set(object, "body_truncated", json_true());
	buffer_free(&built);
}

static json_t *entry_json(const struct envelope *envelope, bool exact)
{
	json_t *object = json_object();

	add_entry(object, envelope);
	if (envelope->message)
		add_headers(object, &envelope->message->headers, exact);
	else
		output_set(object, "damaged", json_true());
	return object;
}

json_t *message_head_json(const struct envelope *envelope)
{
	return entry_json(envelope, false);
}

json_t *message_json(const struct envelope *envelope, size_t max_body_bytes)
{
	json_t *object = entry_json(envelope, false);

	if (envelope->message)
		add_body(object, envelope->message, max_body_bytes);
	return object;
}

static void add_exact_content(json_t *object, const struct message *message)
{
	enum body_type type = message->headers.body_type;

	if (type == BODY_NULL_TEXT)
		output_set(object, "body", json_null());
	else if (type <= BODY_TEXT && is_shown_as_text(type, message->body))
		output_set(object, "body", output_text(message->body));
	else if (type != BODY_NONE)
		output_set(object, "body_base64", output_base64(message->body));
	if (message->native.length)
		output_set(object, "amqp_base64", output_base64(message->native));
}

static void add_assigned_id(json_t *object, const struct envelope *envelope,
			    const char *broker_identity)
{
	struct buffer scratch = {0};

	if (!envelope->message->headers.message_id.length)
		output_set(object, "assigned_id",
			   output_text(envelope_message_id(envelope, broker_identity, &scratch)));
	buffer_free(&scratch);
}

json_t *message_exact_json(const struct envelope *envelope, const char *broker_identity)
{
	json_t *object = entry_json(envelope, true);

	if (!envelope->message)
		return object;
	struct message *original = message_original(envelope->message);

	add_assigned_id(object, envelope, broker_identity);
	add_exact_content(object, envelope->message);
	if (original) {
		json_t *before = json_pack("{s:i, s:o}", "priority", original->headers.priority,
					   "expires_at", output_time(original->headers.expires_ms));

		add_headers(before, &original->headers, true);
		add_exact_content(before, original);
		output_set(object, "original", before);
	}
	message_release(original);
	return object;
}
