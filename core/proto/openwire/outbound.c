/*
 * Converts a delivery to a MessageDispatch. Loop thread. The body is copied only if its strings
 * need another encoding.
 */
#include "format/java_text.h"
#include "message/java_values.h"
#include "proto/openwire/client.h"

/* The buffers that the command points into, until it is sent. */
struct outbound_buffers {
	struct buffer destination;
	struct buffer reply_to;
	struct buffer id;
	struct buffer text;
	char length[4];
};

/* Returns whether `out->content.bulk` still points into the message. */
static bool write_body(struct ow_message *out, const struct message *message,
		       enum string_encoding string_encoding, struct outbound_buffers *buffers)
{
	static const uint8_t types[BODY_TYPE_COUNT] = {
		[BODY_BYTES] = OW_BYTES_MESSAGE,    [BODY_TEXT] = OW_TEXT_MESSAGE,
		[BODY_MAP] = OW_MAP_MESSAGE,        [BODY_STREAM] = OW_STREAM_MESSAGE,
		[BODY_OBJECT] = OW_OBJECT_MESSAGE,  [BODY_NONE] = OW_MESSAGE,
		[BODY_NULL_TEXT] = OW_TEXT_MESSAGE,
	};
	enum body_type type = message->headers.body_type;
	bool converts = type == BODY_TEXT && string_encoding != STRING_ENCODING_BYTES &&
			!java_text_is_plain(message->body);

	out->base.type = types[type];
	out->content.bulk = message->body;
	if ((type == BODY_MAP || type == BODY_STREAM) &&
	    java_values_reencode(&buffers->text, message->body,
				 type == BODY_MAP ? JAVA_VALUES_MAP : JAVA_VALUES_STREAM,
				 string_encoding)) {
		out->content.bulk = buffer_slice(&buffers->text);
		return false;
	}
	if (type != BODY_TEXT)
		return true;
	/* Text from another protocol may not be UTF-8. Sending it as bytes loses nothing. */
	if (converts && !java_text_encode(&buffers->text, message->body)) {
		out->base.type = OW_BYTES_MESSAGE;
		return true;
	}
	if (converts)
		out->content.bulk = buffer_slice(&buffers->text);
	buffer_set_big_endian(&(struct buffer){.data = buffers->length}, 0,
			      out->content.bulk.length, sizeof(buffers->length));
	out->content.prefix = (struct slice){buffers->length, sizeof(buffers->length)};
	return !converts;
}

/* OpenWire has fields for JMSXGroupID and JMSXGroupSeq. False for any other property. */
static bool write_as_field(struct ow_message *out, const struct property *property)
{
	int64_t number;

	if (property->value.type == VALUE_STRING && slice_is(property->name, "JMSXGroupID")) {
		out->group = property->value.text;
		return true;
	}
	if (!slice_is(property->name, "JMSXGroupSeq") ||
	    !value_to_integer(property->value, &number))
		return false;
	out->group_sequence = (int32_t)MIN(MAX(number, INT32_MIN), INT32_MAX);
	return true;
}

/* Whether the application will see a different JMSMessageID than at the earlier delivery. */
static bool has_new_id(const struct ow_client *client, const struct ow_message *out)
{
	return client->keeps_id_numbers &&
	       slice_is(out->producer->connection, client->own_producer);
}

static void write_properties(struct ow_client *client, struct ow_message *out,
			     const struct envelope *envelope)
{
	enum string_encoding string_encoding = client->string_encoding;
	struct buffer *encoded = &client->properties;
	struct envelope_properties properties = envelope_properties(envelope);
	struct slice content_type = envelope->message->headers.content_type;
	uint32_t count = 0;

	encoded->length = 0;
	buffer_add_big_endian(encoded, 0, 4);
	/*
	 * Without this property, the client drops a message that is past its own redelivery limit.
	 */
	if (out->redeliveries && ++count)
		java_value_add_named(encoded,
				     (struct property){SLICE("redeliveryDelay"), value_long(0)},
				     string_encoding);
	if (content_type.length && ++count)
		java_value_add_named(
			encoded,
			(struct property){SLICE("content-type"), value_string(content_type)},
			string_encoding);
	for (struct property property; envelope_next_property(&properties, &property);)
		if (!write_as_field(out, &property) && ++count)
			java_value_add_named(encoded, property, string_encoding);
	if (has_new_id(client, out) && ++count)
		java_value_add_named(encoded,
				     (struct property){SLICE("PenstockOriginalMessageID"),
						       value_string(out->id->text_view)},
				     string_encoding);
	buffer_set_big_endian(encoded, 0, count, 4);
	if (count)
		out->properties = buffer_slice(encoded);
}

static struct slice null_if_empty(struct slice text)
{
	return text.length ? text : (struct slice){0};
}

void ow_deliver(void *context, const struct envelope *envelope, struct delivery_info info)
{
	struct ow_consumer *consumer = context;
	struct ow_client *client = consumer->client;
	const struct headers *headers = &envelope->message->headers;
	const struct entry *entry = envelope->entry;
	struct outbound_buffers buffers = {0};
	struct ow_consumer_id consumer_id = ow_id_of_consumer(consumer);
	struct ow_destination destination =
		ow_write_address(envelope->destination, &buffers.destination);
	struct ow_destination reply_to = ow_write_address(headers->reply_to, &buffers.reply_to);
	struct ow_producer_id producer;
	struct ow_message_id id = ow_id_for(client, envelope, &producer, &buffers.id);
	struct ow_message out = {
		.producer = &producer,
		.destination = &destination,
		.id = &id,
		.correlation_id = null_if_empty(headers->correlation_id),
		.persistent = headers->persistent,
		.expires_ms = entry->expires_ms,
		.priority = (int8_t)entry->priority,
		.reply_to = headers->reply_to.name.length ? &reply_to : NULL,
		.timestamp_ms = headers->timestamp_ms,
		.jms_type = null_if_empty(headers->type),
		/* The client derives JMSRedelivered from this count. */
		.redeliveries = entry->failures ? entry->failures : entry_is_redelivered(entry),
		.broker_in_ms = entry->arrived_ms,
		.broker_out_ms = client->ops->now_ms(client->session),
		.first_of_group = info.first_of_group,
	};
	bool own_bytes = write_body(&out, envelope->message, client->string_encoding, &buffers);

	id.broker_sequence = (int64_t)info.tag;
	write_properties(client, &out, envelope);
	ow_send(client,
		&(struct ow_message_dispatch){
			.base.type = OW_MESSAGE_DISPATCH,
			.consumer = &consumer_id,
			.destination = &destination,
			.message = &out,
			.redeliveries = out.redeliveries,
		}
			 .base,
		own_bytes ? envelope->message : NULL);
	buffer_free(&buffers.destination);
	buffer_free(&buffers.reply_to);
	buffer_free(&buffers.id);
	buffer_free(&buffers.text);
}
