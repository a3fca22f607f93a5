/*
 * Writes a message as a MESSAGE frame. Loop thread.
 */

#include "proto/stomp/client.h"

/* A message's body as one subscription gets it. */
struct frame_body {
	struct slice bytes;
	struct buffer converted; /* holds the bytes, unless they are the message's own */
	struct slice content_type;
	struct slice transformation;
	bool is_text;
};

static void transform_map(struct frame_body *body, const struct message *message,
			  enum xstream_form form)
{
	bool is_json = form == XSTREAM_JSON;

	if (!message->headers.advisory.length) {
		body->transformation = slice_of(is_json ? "jms-map-json" : "jms-map-xml");
		xstream_add_map(&body->converted, message->body, form);
	} else if (is_json) {
		body->transformation = SLICE("jms-advisory-json");
		message_add_json(&body->converted, message, SIZE_MAX);
	} else {
		body->transformation = SLICE("jms-advisory-xml");
		xstream_add_advisory(&body->converted, message->body);
	}
	body->content_type = slice_of(is_json ? "application/json" : "application/xml");
	body->is_text = true;
}

/* Free `converted` afterwards. */
static struct frame_body body_for(const struct stomp_subscription *subscription,
				  const struct message *message)
{
	enum body_type type = message->headers.body_type;
	struct frame_body body = {
		.content_type = message->headers.content_type,
		.is_text = type == BODY_TEXT || type == BODY_NULL_TEXT || type == BODY_NONE,
	};

	if (type == BODY_MAP && subscription->map_form != XSTREAM_NONE)
		transform_map(&body, message, subscription->map_form);
	else if (message_add_json(&body.converted, message, SIZE_MAX))
		body.content_type = SLICE("application/json");
	else if (body.is_text)
		body.transformation = slice_of(subscription->transformation);
	body.bytes = body.converted.length ? buffer_slice(&body.converted) : message->body;
	return body;
}

static void add_if_any(struct stomp_client *client, struct slice name, struct slice value)
{
	if (value.length)
		stomp_add_header(&client->out, client->parser.version, name, value);
}

/* A property whose name collides with a header of the frame gets STOMP_PROPERTY_PREFIX. */
static void add_properties(const struct stomp_subscription *subscription,
			   const struct envelope *envelope, const struct frame_body *body)
{
	struct stomp_client *client = subscription->client;
	struct envelope_properties properties = envelope_properties(envelope);

	for (struct property property; envelope_next_property(&properties, &property);) {
		if (property.value.type == VALUE_NULL)
			continue;
		/* The producer's transformation would misname the form of this body. */
		if ((body->converted.length || body->transformation.length) &&
		    slice_is(property.name, "transformation"))
			continue;
		if (stomp_reserved_of(property.name) != STOMP_NOT_RESERVED ||
		    (subscription->browser && slice_is(property.name, "browser")))
			buffer_add_string(&client->out, STOMP_PROPERTY_PREFIX);
		client->value_buffer.length = 0;
		value_add_text(&client->value_buffer, property.value);
		stomp_add_header(&client->out, client->parser.version, property.name,
				 buffer_slice(&client->value_buffer));
	}
}

/* The producer's id if that is a JMS id, or else the empty slice. */
static struct slice jms_id_of(const struct headers *headers)
{
	struct slice id = headers->message_id;

	/* A client could not repeat an id that some version of STOMP trims or cannot carry. */
	for (size_t i = 0; i < id.length; i++)
		if ((uint8_t)id.data[i] <= ' ')
			return (struct slice){0};
	return slice_take_prefix(&id, "ID:") ? headers->message_id : (struct slice){0};
}

static void add_ids(const struct stomp_subscription *subscription, const struct envelope *envelope,
		    struct slice jms_id)
{
	struct stomp_client *client = subscription->client;
	bool has_ack = client->parser.version == STOMP_1_2 && subscription->ack_mode != ACK_NONE;
	uint64_t entry_id = envelope->entry->id;

	add_if_any(client, SLICE("subscription"), slice_of(subscription->id));
	add_if_any(client, SLICE("message-id"), jms_id);
	if (!jms_id.length)
		stomp_add_number(&client->out, SLICE("message-id:"), entry_id);
	if (has_ack && subscription->browser)
		buffer_add_string(&client->out, "ack:" STOMP_BROWSED_ACK "\n");
	else if (has_ack)
		stomp_add_number(&client->out, SLICE("ack:"), entry_id);
	stomp_add_number(&client->out, SLICE("penstock.id:"), entry_id);
	add_if_any(client, SLICE("penstock.messageId"), envelope->message->headers.message_id);
}

/* To ActiveMQ's clients a content-length means bytes, so text has one only if it needs it. */
static void add_body_headers(const struct stomp_subscription *subscription,
			     const struct message *message, const struct frame_body *body)
{
	struct stomp_client *client = subscription->client;
	bool has_length = !body->is_text || slice_has(body->bytes, '\0');

	if (has_length)
		stomp_add_number(&client->out, SLICE("content-length:"), body->bytes.length);
	if (has_length && body->is_text)
		buffer_add_string(&client->out, "amq-msg-type:text\n");
	add_if_any(client, SLICE("content-type"), body->content_type);
	add_if_any(client, SLICE("transformation"), body->transformation);
	if (subscription->map_form != XSTREAM_NONE && message->headers.body_type == BODY_OBJECT)
		add_if_any(client, SLICE("transformation-error"),
			   SLICE("The body is a serialised Java object, which the broker never "
				 "parses."));
}

static void add_fields(struct stomp_client *client, const struct envelope *envelope)
{
	const struct headers *headers = &envelope->message->headers;
	const struct entry *entry = envelope->entry;
	struct address original = envelope_original_destination(envelope);
	struct buffer *out = &client->out;

	stomp_add_number(out, SLICE("priority:"), entry->priority);
	stomp_add_number(out, SLICE("timestamp:"), (uint64_t)headers->timestamp_ms);
	stomp_add_number(out, SLICE("expires:"), (uint64_t)entry->expires_ms);
	stomp_add_number(out, SLICE("JMSXDeliveryCount:"),
			 (uint64_t)envelope_delivery_number(envelope));
	buffer_add_string(out, headers->persistent ? "persistent:true\n" : "persistent:false\n");
	if (entry_is_redelivered(entry))
		buffer_add_string(out, "redelivered:true\n");
	add_if_any(client, SLICE("correlation-id"), headers->correlation_id);
	add_if_any(client, SLICE("type"), headers->type);
	if (headers->reply_to.name.length)
		stomp_add_address(client, SLICE("reply-to"), headers->reply_to);
	if (original.name.length)
		stomp_add_address(client, SLICE("original-destination"), original);
}

void stomp_deliver(void *context, const struct envelope *envelope, struct delivery_info info)
{
	struct stomp_subscription *subscription = context;
	struct stomp_client *client = subscription->client;
	struct transport *transport = client->transport;
	struct message *message = envelope->message;
	struct frame_body body = body_for(subscription, message);
	struct slice jms_id = jms_id_of(&message->headers);

	if (!subscription->browser)
		unsettled_note_delivery(&subscription->unsettled, envelope->entry->id, jms_id,
					info.settled);
	buffer_add_string(&client->out, "MESSAGE\n");
	stomp_add_address(client, SLICE("destination"), envelope->destination);
	add_ids(subscription, envelope, jms_id);
	add_body_headers(subscription, message, &body);
	add_fields(client, envelope);
	add_properties(subscription, envelope, &body);
	buffer_add_byte(&client->out, '\n');
	transport->write(transport, buffer_slice(&client->out));
	client->out.length = 0;
	if (body.converted.length)
		transport->write(transport, body.bytes);
	else
		transport->write_part(transport, message, body.bytes);
	stomp_flush(client);
	buffer_free(&body.converted);
}
