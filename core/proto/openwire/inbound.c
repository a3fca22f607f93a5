/*
 * Converts a message from an OpenWire producer to the broker's form. Loop thread. The result shares
 * no memory with the decoded command.
 */
#include "base/limits.h"
#include "message/java_values.h"
#include "message/user_id.h"
#include "proto/openwire/client.h"
#include "proto/openwire/codec/content.h"

/* The buffers that the headers point into, until the message is created. */
struct inbound_buffers {
	struct ow_content content;
	struct buffer properties;
	struct buffer name;
	struct buffer value;
	struct buffer content_type;
	struct buffer id;
	struct buffer reply_to;
	struct buffer sent_to;
};

/* As in ActiveMQ, the property "content-type" maps to the header of other protocols. */
static bool read_properties(const struct ow_message *sent, enum string_encoding string_encoding,
			    struct buffer *out, struct inbound_buffers *buffers,
			    struct status *status)
{
	struct reader reader = reader_of(sent->properties);

	if (sent->properties.length > 2 * LIMIT_HEAD_BYTES)
		return status_fail(status, STATUS_TOO_LARGE,
				   "The properties take %zu bytes, and the limit is %d; put the "
				   "data in the body.",
				   sent->properties.length, LIMIT_HEAD_BYTES);
	if (string_encoding == STRING_ENCODING_BYTES &&
	    java_values_reencode_from_bytes(&buffers->properties, sent->properties,
					    JAVA_VALUES_MAP))
		reader = reader_of(buffer_slice(&buffers->properties));
	if (sent->group.data)
		properties_add(out, SLICE("JMSXGroupID"), value_string(sent->group));
	if (sent->group_sequence)
		properties_add(out, SLICE("JMSXGroupSeq"),
			       (struct value){VALUE_INT, .integer = sent->group_sequence});
	for (uint32_t left = java_value_read_count(&reader); left && !reader.failed; left--) {
		struct slice name = java_value_read_name(&reader, &buffers->name);
		struct value value = java_value_read(&reader, &buffers->value);

		if (value.type == VALUE_STRING && value.text.length &&
		    slice_is(name, "content-type"))
			buffer_add(&buffers->content_type, value.text);
		else
			properties_add(out, name, value);
	}
	if (sent->user.length && !user_id_of(buffer_slice(out)).length)
		properties_add(out, SLICE(USER_ID_PROPERTY), value_string(sent->user));
	return !reader.failed || status_fail(status, STATUS_INVALID,
					     "The properties are malformed, or nest deeper than %d "
					     "levels; put the data in the body.",
					     LIMIT_VALUE_NESTING);
}

/* Leaves `address` unchanged if the field is NULL. */
static bool read_address_field(const struct ow_destination *field, const char *what,
			       struct address *address, struct buffer *name, struct status *status)
{
	if (!field)
		return true;
	*address = ow_read_address(field, name);
	return name_check(address->name, what, status);
}

static void buffers_free(struct inbound_buffers *buffers)
{
	ow_content_free(&buffers->content);
	buffer_free(&buffers->properties);
	buffer_free(&buffers->name);
	buffer_free(&buffers->value);
	buffer_free(&buffers->content_type);
	buffer_free(&buffers->id);
	buffer_free(&buffers->reply_to);
	buffer_free(&buffers->sent_to);
}

struct message *ow_read_message(struct ow_client *client, const struct ow_message *sent,
				struct status *status)
{
	struct inbound_buffers buffers = {0};
	struct headers headers = {
		.sender = slice_of(client->user),
		.input = client->transport->input,
		.priority = (uint8_t)MIN(MAX(sent->priority, 0), PRIORITY_COUNT - 1),
		.persistent = sent->persistent,
		.timestamp_ms = MAX(sent->timestamp_ms, 0),
		.expires_ms = MAX(sent->expires_ms, 0),
		.message_id = ow_read_id(sent, &buffers.id),
		.correlation_id = sent->correlation_id,
		.type = sent->jms_type,
	};
	struct message *message = NULL;

	client->properties.length = 0;
	if (read_address_field(sent->reply_to, "The name in JMSReplyTo", &headers.reply_to,
			       &buffers.reply_to, status) &&
	    read_address_field(sent->original_destination, "The original destination's name",
			       &headers.sent_to, &buffers.sent_to, status) &&
	    read_properties(sent, client->string_encoding, &client->properties, &buffers, status) &&
	    ow_read_content(sent, client->string_encoding, client->options->message_bytes,
			    &buffers.content, status)) {
		headers.body_type = buffers.content.type;
		headers.properties = buffer_slice(&client->properties);
		headers.content_type = buffer_slice(&buffers.content_type);
		message = message_create(&headers, buffers.content.body,
					 client->ops->now_ms(client->session), status);
	}
	buffers_free(&buffers);
	return message;
}
