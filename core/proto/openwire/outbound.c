/*
 * Converts a delivery to a MessageDispatch. Loop thread. The body is copied only if its strings
 * need another encoding.
 */
#include "format/java_text.h"
#include "message/java_values.h"
#include "proto/openwire/advisory.h"
#include "proto/openwire/client.h"

/* The buffers that the command points into, until it is sent. */
struct outbound_buffers {
	struct buffer destination;
	struct buffer reply_to;
	struct buffer original_destination;
	struct buffer id;
	struct buffer text;
	char length[4];
};

/* A message command, and what it points to. */
struct outbound_message {
	struct ow_message command;
	struct ow_destination destination;
	struct ow_destination reply_to;
	struct ow_destination original_destination;
	struct ow_producer_id producer;
	struct ow_message_id id;
	struct outbound_buffers buffers;
};

static const uint8_t message_types[BODY_TYPE_COUNT] = {
	[BODY_BYTES] = OW_BYTES_MESSAGE,    [BODY_TEXT] = OW_TEXT_MESSAGE,
	[BODY_MAP] = OW_MAP_MESSAGE,        [BODY_STREAM] = OW_STREAM_MESSAGE,
	[BODY_OBJECT] = OW_OBJECT_MESSAGE,  [BODY_NONE] = OW_MESSAGE,
	[BODY_NULL_TEXT] = OW_TEXT_MESSAGE,
};

/* Returns whether `out->content.bulk` still points into the message. */
static bool write_body(struct ow_message *out, const struct message *message,
		       enum string_encoding string_encoding, struct outbound_buffers *buffers)
{
	enum body_type type = message->headers.body_type;
	bool converts = type == BODY_TEXT && string_encoding != STRING_ENCODING_BYTES &&
			!java_text_is_plain(message->body);

	out->base.type = message_types[type];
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
			     const struct envelope *envelope, struct buffer *encoded)
{
	enum string_encoding string_encoding = client->string_encoding;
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

/* Fills in all but the body. `out->command` points into `out`, the envelope and `properties`. */
static void write_message(struct ow_client *client, const struct envelope *envelope,
			  struct outbound_message *out, struct buffer *properties)
{
	const struct headers *headers = &envelope->message->headers;
	const struct entry *entry = envelope->entry;
	struct address original = envelope_original_destination(envelope);

	out->destination = ow_write_address(envelope->destination, &out->buffers.destination);
	out->reply_to = ow_write_address(headers->reply_to, &out->buffers.reply_to);
	out->original_destination = ow_write_address(original, &out->buffers.original_destination);
	out->id = ow_id_for(client, envelope, &out->producer, &out->buffers.id);
	out->command = (struct ow_message){
		.base.type = OW_MESSAGE,
		.producer = &out->producer,
		.destination = &out->destination,
		.original_destination = original.name.length ? &out->original_destination : NULL,
		.id = &out->id,
		.correlation_id = null_if_empty(headers->correlation_id),
		.persistent = headers->persistent,
		.expires_ms = entry->expires_ms,
		.priority = (int8_t)entry->priority,
		.reply_to = headers->reply_to.name.length ? &out->reply_to : NULL,
		.timestamp_ms = headers->timestamp_ms,
		.jms_type = null_if_empty(headers->type),
		/* The client derives JMSRedelivered from this count. */
		.redeliveries = entry->failures ? entry->failures : entry_is_redelivered(entry),
		.broker_in_ms = entry->arrived_ms,
		.broker_out_ms = client->ops->now_ms(client->session),
	};
	write_properties(client, &out->command, envelope, properties);
}

static void outbound_message_free(struct outbound_message *out)
{
	buffer_free(&out->buffers.destination);
	buffer_free(&out->buffers.reply_to);
	buffer_free(&out->buffers.original_destination);
	buffer_free(&out->buffers.id);
	buffer_free(&out->buffers.text);
}

static void dispatch(struct ow_consumer *consumer, const struct outbound_message *out,
		     struct message *bulk_owner)
{
	struct ow_consumer_id consumer_id = ow_id_of_consumer(consumer);

	ow_send(consumer->client,
		&(struct ow_message_dispatch){
			.base.type = OW_MESSAGE_DISPATCH,
			.consumer = &consumer_id,
			.destination = &out->destination,
			.message = &out->command,
			.redeliveries = out->command.redeliveries,
		}
			 .base,
		bulk_owner);
}

/* As in ActiveMQ, the embedded message has its type but no body. */
static void dispatch_with_message(struct ow_consumer *consumer, struct outbound_message *out,
				  const struct advisory *advisory)
{
	struct message *message = memory_require(message_restore(advisory->head, NULL));
	struct entry entry = {.priority = message->headers.priority & 0xfU,
			      .expires_ms = message->headers.expires_ms};
	struct outbound_message embedded = {0};
	struct buffer properties = {0};
	struct envelope envelope;

	message->headers.message_id = advisory->message_id;
	envelope_init(&envelope, &entry, message, advisory->destination);
	write_message(consumer->client, &envelope, &embedded, &properties);
	embedded.command.base.type = message_types[message->headers.body_type];
	out->command.data = &embedded.command.base;
	dispatch(consumer, out, NULL);
	out->command.data = NULL;
	outbound_message_free(&embedded);
	buffer_free(&properties);
	message_release(message);
}

static void dispatch_advisory(struct ow_consumer *consumer, struct outbound_message *out,
			      const struct advisory *advisory)
{
	struct ow_advisory_structure structure;

	if (advisory->kind >= ADVISORY_EXPIRED) {
		dispatch_with_message(consumer, out, advisory);
		return;
	}
	out->command.data = ow_advisory_structure(&structure, advisory, &out->buffers.text);
	dispatch(consumer, out, NULL);
	out->command.data = NULL;
}

void ow_deliver(void *context, const struct envelope *envelope, struct delivery_info info)
{
	struct ow_consumer *consumer = context;
	struct ow_client *client = consumer->client;
	struct outbound_message out = {0};
	struct advisory advisory;

	write_message(client, envelope, &out, &client->properties);
	out.id.broker_sequence = (int64_t)info.tag;
	out.command.first_of_group = info.first_of_group;
	if (advisory_decode(envelope->message->headers.advisory, &advisory))
		dispatch_advisory(consumer, &out, &advisory);
	else if (write_body(&out.command, envelope->message, client->string_encoding, &out.buffers))
		dispatch(consumer, &out, envelope->message);
	else
		dispatch(consumer, &out, NULL);
	outbound_message_free(&out);
}
