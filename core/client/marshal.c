/*
 * Converts between the application's messages and OpenWire's. Any thread. Text that OpenWire cannot
 * carry unchanged is refused.
 */
#include "base/limits.h"
#include "base/text.h"
#include "client/client.h"
#include "format/java_text.h"
#include "proto/openwire/codec/content.h"

enum {
	/* A limit on received fields, each of which takes far more memory than wire bytes. */
	MAX_FIELDS = 1000000,
};

/*
 * Text received from Java may hold an unpaired surrogate, which is not UTF-8 but can be sent back.
 */
static bool is_encodable(struct slice text)
{
	struct buffer encoded = {0};
	bool valid = text_is_utf8(text) || java_text_encode(&encoded, text);

	buffer_free(&encoded);
	return valid;
}

/* Whether OpenWire carries a name or a header unchanged. */
static bool is_short_text(struct slice text)
{
	return text.length <= JAVA_TEXT_ALWAYS_SHORT_BYTES && is_encodable(text);
}

static bool add_as_header(struct ow_message *wire, const struct field_entry *entry)
{
	if (slice_is(SLICE("JMSXGroupID"), entry->name) && entry->value.type == VALUE_STRING)
		wire->group = entry->value.text;
	else if (slice_is(SLICE("JMSXGroupSeq"), entry->name) && entry->value.type == VALUE_INT)
		wire->group_sequence = (int32_t)entry->value.integer;
	else
		return false;
	return true;
}

/*
 * Encodes properties, or with a NULL `wire` a map's entries. False if a name or a string cannot be
 * encoded.
 */
static bool add_fields(struct buffer *out, const penstock_fields *fields,
		       enum string_encoding spelling, struct ow_message *wire, int64_t delay_ms)
{
	struct property delay = {SLICE("AMQ_SCHEDULED_DELAY"), value_long(delay_ms)};
	uint32_t count = delay_ms > 0;

	buffer_add_big_endian(out, 0, 4);
	if (delay_ms)
		java_value_add_named(out, delay, spelling);
	array_each(entry, &fields->entries) {
		if (!*entry->name || !is_short_text(slice_of(entry->name)) ||
		    (entry->value.type == VALUE_STRING && !is_encodable(entry->value.text)))
			return false;
		if ((wire && add_as_header(wire, entry)) ||
		    (delay_ms && slice_is(delay.name, entry->name)))
			continue;
		java_value_add_named(out, (struct property){slice_of(entry->name), entry->value},
				     spelling);
		count++;
	}
	buffer_set_big_endian(out, 0, count, 4);
	return true;
}

static penstock_status add_body(const penstock_message *message, enum string_encoding spelling,
				struct marshalled *out)
{
	struct slice body = buffer_slice(&message->body);

	if (message->has_text) {
		buffer_add_big_endian(&out->body, 0, 4);
		if (!java_text_encode(&out->body, body))
			return client_fail(PENSTOCK_INVALID,
					   "The text is not UTF-8; send it as bytes.");
		buffer_set_big_endian(&out->body, 0, out->body.length - 4, 4);
	}
	if (message->wire_type == OW_MAP_MESSAGE &&
	    !add_fields(&out->body, &message->map, spelling, NULL, 0))
		return client_fail(PENSTOCK_INVALID,
				   "A name in the map is empty or has over %d bytes, or a name or "
				   "string is not UTF-8.",
				   JAVA_TEXT_ALWAYS_SHORT_BYTES);
	out->wire.content.bulk = out->body.length ? buffer_slice(&out->body) : body;
	if (out->wire.content.bulk.length > GIB)
		return client_fail(PENSTOCK_INVALID,
				   "The body has more than 1 GiB; send less at once.");
	return PENSTOCK_OK;
}

penstock_status marshal(const penstock_message *message, enum string_encoding spelling,
			int64_t delay_ms, struct marshalled *out)
{
	penstock_status status =
		message->reply_to.name
			? client_check_destination(penstock_message_reply_to(message))
			: PENSTOCK_OK;

	if (status)
		return status;
	out->destination = owned_destination_to_wire(message->destination);
	out->reply_to = owned_destination_to_wire(message->reply_to);
	out->wire = (struct ow_message){
		{.type = message->wire_type},
		.destination = &out->destination,
		.correlation_id = slice_of(message->correlation_id),
		.persistent = message->persistent,
		.expires_ms = message->expires_ms,
		.priority = (int8_t)message->priority,
		.reply_to = message->reply_to.name ? &out->reply_to : NULL,
		.timestamp_ms = message->timestamp_ms,
		.jms_type = slice_of(message->type),
	};
	if (!add_fields(&out->properties, &message->properties, spelling, &out->wire, delay_ms) ||
	    !is_short_text(out->wire.correlation_id) || !is_short_text(out->wire.jms_type) ||
	    !is_short_text(out->wire.group))
		return client_fail(PENSTOCK_INVALID,
				   "A property's name is empty, or that or a header has over %d "
				   "bytes, or one of them or a string is not UTF-8.",
				   JAVA_TEXT_ALWAYS_SHORT_BYTES);
	out->wire.properties = buffer_slice(&out->properties);
	return add_body(message, spelling, out);
}

void marshalled_free(struct marshalled *marshalled)
{
	buffer_free(&marshalled->body);
	buffer_free(&marshalled->properties);
}

static bool read_fields(struct slice encoded, penstock_fields *fields, const char *unwanted)
{
	struct reader reader = reader_of(encoded);
	struct buffer name = {0};
	struct buffer text = {0};
	uint32_t count = java_value_read_count(&reader);

	for (uint32_t left = count <= MAX_FIELDS ? count : 0; left && !reader.failed; left--) {
		struct slice key = java_value_read_name(&reader, &name);
		struct value value = java_value_read(&reader, &text);

		if (!reader.failed && !(unwanted && slice_is(key, unwanted)))
			fields_append(fields, key, value);
	}
	buffer_free(&name);
	buffer_free(&text);
	return !reader.failed && count <= MAX_FIELDS;
}

static char *string_or_null(struct slice text)
{
	return text.data ? slice_to_string(text) : NULL;
}

static struct owned_destination destination_from_wire(const struct ow_destination *destination)
{
	if (!destination)
		return (struct owned_destination){0};
	return (struct owned_destination){
		(penstock_destination_type)(destination->base.type - OW_QUEUE),
		string_or_null(destination->name)};
}

static bool read_headers(const struct ow_message *sent, penstock_message *message)
{
	struct buffer id = {0};

	message->id = slice_to_string(ow_read_id(sent, &id));
	buffer_free(&id);
	message->correlation_id = string_or_null(sent->correlation_id);
	message->type = string_or_null(sent->jms_type);
	message->destination = destination_from_wire(sent->destination);
	message->reply_to = destination_from_wire(sent->reply_to);
	message->timestamp_ms = sent->timestamp_ms;
	message->expires_ms = sent->expires_ms;
	message->priority = MIN(MAX(sent->priority, 0), PRIORITY_COUNT - 1);
	message->persistent = sent->persistent;
	message->delivery_count = MIN(MAX(sent->redeliveries, 0), UINT16_MAX) + 1;
	if (sent->group.data)
		fields_append(&message->properties, SLICE("JMSXGroupID"),
			      value_string(sent->group));
	if (sent->group_sequence)
		penstock_set_int(&message->properties, "JMSXGroupSeq", sent->group_sequence);
	/*
	 * The property redeliveryDelay is the broker's instruction to the Java client, and is
	 * hidden.
	 */
	return read_fields(sent->properties, &message->properties, "redeliveryDelay");
}

penstock_status unmarshal(const struct ow_message *sent, size_t max_bytes,
			  penstock_message **message)
{
	struct ow_content content = {0};
	struct status unused;
	bool read = ow_read_content(sent, STRING_ENCODING_JAVA, max_bytes, &content, &unused);
	bool is_map = content.type == BODY_MAP;

	*message = message_of(sent->base.type, read && !is_map ? content.body : SLICE(""));
	(*message)->has_text = content.type == BODY_TEXT;
	read = read && read_headers(sent, *message) &&
	       (!is_map || read_fields(content.body, &(*message)->map, NULL));
	ow_content_free(&content);
	if (read)
		return PENSTOCK_OK;
	penstock_message_free(*message);
	*message = NULL;
	return client_fail(PENSTOCK_BAD_BROKER,
			   "A message is malformed, or expands past PENSTOCK_MESSAGE_BYTES; it was "
			   "given back as failed.");
}
