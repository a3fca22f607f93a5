/*
 * Maps STOMP destinations and headers to the broker's addresses and messages, and back. Loop
 * thread. A property never takes the name of a reserved header.
 */

#include <inttypes.h>

#include "base/text.h"
#include "format/quantity.h"
#include "format/timestamp.h"
#include "proto/stomp/client.h"

enum prefix_kind {
	PREFIX_PERMANENT,
	PREFIX_OWN_TEMPORARY,
	PREFIX_REMOTE_TEMPORARY, /* another connection's, as it appears in reply-to */
	PREFIX_KIND_COUNT,
};

static const char *const prefixes[PREFIX_KIND_COUNT][2] = {
	[PREFIX_PERMANENT] = {"/queue/", "/topic/"},
	[PREFIX_OWN_TEMPORARY] = {"/temp-queue/", "/temp-topic/"},
	[PREFIX_REMOTE_TEMPORARY] = {"/remote-temp-queue/", "/remote-temp-topic/"},
};

static bool take_prefix(struct slice *text, enum prefix_kind *kind, enum destination_type *type)
{
	for (*kind = 0; *kind < PREFIX_KIND_COUNT; ++*kind)
		for (*type = DESTINATION_QUEUE; *type <= DESTINATION_TOPIC; ++*type)
			if (slice_take_prefix(text, prefixes[*kind][*type]))
				return true;
	return false;
}

bool stomp_read_address(struct stomp_client *client, struct slice text, struct buffer *name,
			struct address *address, struct status *status)
{
	struct slice shown = text_excerpt(text);
	enum prefix_kind kind;

	if (!take_prefix(&text, &kind, &address->type))
		return status_fail(status, STATUS_INVALID,
				   "\"%.*s\" is not a destination; write /queue/NAME, /topic/NAME, "
				   "/temp-queue/NAME or /temp-topic/NAME.",
				   SLICE_ARGS(shown));
	address->temporary = kind != PREFIX_PERMANENT;
	address->name = text;
	if (kind != PREFIX_OWN_TEMPORARY)
		return true;
	buffer_add_string(name, client->temporary_prefix);
	buffer_add(name, text);
	address->name = buffer_slice(name);
	return client->ops->create_temporary(client->session, *address, status);
}

static void add_address(struct stomp_client *client, struct slice header, struct address address)
{
	enum prefix_kind kind = PREFIX_PERMANENT;

	if (address.temporary)
		kind = slice_take_prefix(&address.name, client->temporary_prefix)
			       ? PREFIX_OWN_TEMPORARY
			       : PREFIX_REMOTE_TEMPORARY;
	client->value_buffer.length = 0;
	buffer_add_string(&client->value_buffer, prefixes[kind][address.type]);
	buffer_add(&client->value_buffer, address.name);
	stomp_add_header(&client->out, client->parser.version, header,
			 buffer_slice(&client->value_buffer));
}

bool stomp_read_number(const struct stomp_frame *frame, const char *name, int64_t lowest,
		       int64_t highest, int64_t *number, struct status *status)
{
	struct slice text = stomp_header(frame, name);

	if (!text.data ||
	    (slice_to_i64(slice_trim(text), number) && *number >= lowest && *number <= highest))
		return true;
	return status_fail(status, STATUS_INVALID,
			   "%s is \"%.*s\"; give a whole number from %" PRId64 " to %" PRId64 ".",
			   name, SLICE_ARGS(text_excerpt(text)), lowest, highest);
}

bool stomp_read_bool(const struct stomp_frame *frame, const char *name, bool *value,
		     struct status *status)
{
	struct slice text = stomp_header(frame, name);

	return !text.data || quantity_read_bool(slice_trim(text), value) ||
	       status_fail(status, STATUS_INVALID, "%s is \"%.*s\"; give true or false.", name,
			   SLICE_ARGS(text_excerpt(text)));
}

/* As in ActiveMQ, a reply-to without a prefix names a queue. */
static bool read_reply_to(struct stomp_client *client, struct slice text, struct buffer *name,
			  struct address *address, struct status *status)
{
	if (!text.length)
		return true;
	*address = (struct address){.type = DESTINATION_QUEUE, .name = text};
	return (text.data[0] != '/' || stomp_read_address(client, text, name, address, status)) &&
	       name_check(address->name, "The name in reply-to", status);
}

/* ActiveMQ's rule: a body with a content-length is bytes, unless amq-msg-type says text. */
static enum body_type body_type_of(const struct stomp_frame *frame)
{
	struct slice declared = stomp_header(frame, "amq-msg-type");
	bool text = declared.data ? slice_is_any_case(declared, "text")
				  : !stomp_header(frame, "content-length").data;

	return text ? BODY_TEXT : BODY_BYTES;
}

static bool read_properties(const struct stomp_frame *frame, struct buffer *properties,
			    struct status *status)
{
	for (size_t i = 0; i < frame->header_count; i++) {
		struct stomp_header header = frame->headers[i];

		if (!text_is_utf8(header.value))
			return status_fail(
				status, STATUS_INVALID,
				"The header \"%.*s\" is not UTF-8; send it in that encoding.",
				SLICE_ARGS(text_excerpt(header.name)));
		if (header.reserved == STOMP_NOT_RESERVED)
			properties_add(properties, header.name, value_string(header.value));
	}
	return true;
}

/*
 * Applications use `timestamp` freely, so a value that is not epoch milliseconds becomes a
 * property.
 */
static int64_t read_timestamp(const struct stomp_frame *frame, struct buffer *properties)
{
	struct slice text = stomp_header(frame, "timestamp");
	int64_t ms;

	if (slice_to_i64(text, &ms) && ms >= 0 && ms <= TIMESTAMP_MAX_MS)
		return ms;
	if (text.length)
		properties_add(properties, SLICE("timestamp"), value_string(text));
	return 0;
}

struct message *stomp_read_message(struct stomp_client *client, const struct stomp_frame *frame,
				   struct status *status)
{
	struct headers headers = {
		.sender = slice_of(client->user),
		.input = client->transport->input,
		.persistent = true,
		.body_type = body_type_of(frame),
		.message_id = stomp_header(frame, "message-id"),
		.correlation_id = stomp_header(frame, "correlation-id"),
		.type = stomp_header(frame, "type"),
		.content_type = stomp_header(frame, "content-type"),
	};
	int64_t priority = PRIORITY_DEFAULT;
	struct message *message = NULL;
	struct buffer reply_name = {0};

	client->value_buffer.length = 0;
	headers.timestamp_ms = read_timestamp(frame, &client->value_buffer);
	if (stomp_read_number(frame, "priority", 0, PRIORITY_COUNT - 1, &priority, status) &&
	    stomp_read_number(frame, "expires", 0, INT64_MAX, &headers.expires_ms, status) &&
	    stomp_read_bool(frame, "persistent", &headers.persistent, status) &&
	    read_reply_to(client, stomp_header(frame, "reply-to"), &reply_name, &headers.reply_to,
			  status) &&
	    read_properties(frame, &client->value_buffer, status)) {
		headers.priority = (uint8_t)priority;
		headers.properties = buffer_slice(&client->value_buffer);
		message = message_create(&headers, frame->body,
					 client->ops->now_ms(client->session), status);
	}
	buffer_free(&reply_name);
	return message;
}

static void add_if_any(struct stomp_client *client, struct slice name, struct slice value)
{
	if (value.length)
		stomp_add_header(&client->out, client->parser.version, name, value);
}

/* A property whose name collides with a header of the frame gets STOMP_PROPERTY_PREFIX. */
static void add_properties(const struct stomp_subscription *subscription,
			   const struct envelope *envelope)
{
	struct stomp_client *client = subscription->client;
	struct envelope_properties properties = envelope_properties(envelope);

	for (struct property property; envelope_next_property(&properties, &property);) {
		if (property.value.type == VALUE_NULL)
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

static void add_head(struct stomp_subscription *subscription, const struct envelope *envelope,
		     struct slice content_type, size_t body_bytes)
{
	struct stomp_client *client = subscription->client;
	const struct headers *headers = &envelope->message->headers;
	const struct entry *entry = envelope->entry;
	bool has_ack = client->parser.version == STOMP_1_2 && subscription->ack_mode != ACK_NONE;
	struct buffer *out = &client->out;

	buffer_add_string(out, "MESSAGE\n");
	add_address(client, SLICE("destination"), envelope->destination);
	add_if_any(client, SLICE("subscription"), slice_of(subscription->id));
	stomp_add_number(out, SLICE("message-id:"), entry->id);
	if (has_ack && subscription->browser)
		buffer_add_string(out, "ack:" STOMP_BROWSED_ACK "\n");
	else if (has_ack)
		stomp_add_number(out, SLICE("ack:"), entry->id);
	stomp_add_number(out, SLICE("content-length:"), body_bytes);
	stomp_add_number(out, SLICE("priority:"), entry->priority);
	stomp_add_number(out, SLICE("timestamp:"), (uint64_t)headers->timestamp_ms);
	stomp_add_number(out, SLICE("expires:"), (uint64_t)entry->expires_ms);
	stomp_add_number(out, SLICE("JMSXDeliveryCount:"),
			 (uint64_t)envelope_delivery_number(envelope));
	buffer_add_string(out, headers->persistent ? "persistent:true\n" : "persistent:false\n");
	if (entry_is_redelivered(entry))
		buffer_add_string(out, "redelivered:true\n");
	add_if_any(client, SLICE("penstock.messageId"), headers->message_id);
	add_if_any(client, SLICE("content-type"), content_type);
	add_if_any(client, SLICE("correlation-id"), headers->correlation_id);
	add_if_any(client, SLICE("type"), headers->type);
	if (headers->reply_to.name.length)
		add_address(client, SLICE("reply-to"), headers->reply_to);
	add_properties(subscription, envelope);
	buffer_add_byte(out, '\n');
}

void stomp_deliver(void *subscription, const struct envelope *envelope, struct delivery_info info)
{
	struct stomp_client *client = ((struct stomp_subscription *)subscription)->client;
	struct transport *transport = client->transport;
	struct message *message = envelope->message;
	struct buffer json = {0};
	bool converted = message_add_json(&json, message, SIZE_MAX);

	/* `info.settled` is not needed: the broker ignores the ACK of a settled message. */
	(void)info;
	if (converted)
		add_head(subscription, envelope, SLICE("application/json"), json.length);
	else
		add_head(subscription, envelope, message->headers.content_type,
			 message->body.length);
	transport->write(transport, buffer_slice(&client->out));
	client->out.length = 0;
	if (converted)
		transport->write(transport, buffer_slice(&json));
	else
		transport->write_part(transport, message, message->body);
	stomp_flush(client);
	buffer_free(&json);
}
