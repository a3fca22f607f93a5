/*
 * Makes a message from a SEND frame. Loop thread. A property never takes the name of a reserved
 * header.
 */

#include "base/text.h"
#include "format/keywords.h"
#include "format/timestamp.h"
#include "proto/stomp/client.h"
#include "proto/stomp/stomp.h"

/* A message while it is being read. */
struct send_draft {
	struct headers headers;
	struct slice body;
	struct slice reply_to;
	struct buffer *properties;
	struct buffer map; /* the body, after a transformation */
	bool has_jms_headers;
};

/* ActiveMQ's rule: a body with a content-length is bytes, unless amq-msg-type says text. */
static bool read_body_type(const struct stomp_frame *frame, enum body_type *type,
			   struct status *status)
{
	static const char *const types[] = {[BODY_BYTES] = "bytes", [BODY_TEXT] = "text", NULL};
	struct slice declared = stomp_header(frame, "amq-msg-type");
	int chosen = stomp_header(frame, "content-length").data ? BODY_BYTES : BODY_TEXT;
	bool valid = !declared.data ||
		     keywords_choose(types, slice_trim(declared), "amq-msg-type", &chosen, status);

	*type = (enum body_type)chosen;
	return valid;
}

/* Whether the header sets a field of the message under that field's name in JMS. */
static bool is_jms_header(struct slice name)
{
	static const char *const fields[] = {"CorrelationID", "Type",       "ReplyTo",
					     "Priority",      "Expiration", "Timestamp",
					     "DeliveryMode",  "Redelivered"};

	if (!slice_take_prefix(&name, "JMS"))
		return false;
	for (size_t i = 0; i < COUNT_OF(fields); i++)
		if (slice_is(name, fields[i]))
			return true;
	return false;
}

static bool read_properties(const struct stomp_frame *frame, struct send_draft *draft,
			    struct status *status)
{
	for (size_t i = 0; i < frame->header_count; i++) {
		struct stomp_header header = frame->headers[i];

		if (!text_is_utf8(header.value))
			return status_fail(
				status, STATUS_INVALID,
				"The header \"%.*s\" is not UTF-8; send it in that encoding.",
				SLICE_ARGS(text_excerpt(header.name)));
		if (header.reserved != STOMP_NOT_RESERVED)
			continue;
		bool is_jms = is_jms_header(header.name);

		if ((is_jms || slice_equal(header.name, SLICE("transformation"))) &&
		    !stomp_check_idiom(STOMP_IN_SEND, header, status))
			return false;
		draft->has_jms_headers |= is_jms;
		if (!is_jms)
			properties_add(draft->properties, header.name, value_string(header.value));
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

static bool read_plain_headers(const struct stomp_frame *frame, struct headers *headers,
			       struct status *status)
{
	int64_t priority = PRIORITY_DEFAULT;
	bool valid =
		stomp_read_number(frame, "priority", 0, PRIORITY_COUNT - 1, &priority, status) &&
		stomp_read_number(frame, "expires", 0, INT64_MAX, &headers->expires_ms, status) &&
		stomp_read_bool(frame, "persistent", &headers->persistent, status) &&
		read_body_type(frame, &headers->body_type, status);

	headers->priority = (uint8_t)priority;
	return valid;
}

/* As in ActiveMQ, these win over the plain headers. */
static bool read_jms_headers(const struct stomp_frame *frame, struct send_draft *draft,
			     struct status *status)
{
	/* In pairs, of which the second is persistent. */
	static const char *const modes[] = {"NON_PERSISTENT", "PERSISTENT", "1", "2",
					    "false",          "true",       NULL};
	struct headers *headers = &draft->headers;
	struct slice mode = stomp_header(frame, "JMSDeliveryMode");
	int64_t priority = headers->priority;
	int mode_index = headers->persistent;
	bool valid =
		stomp_read_number(frame, "JMSPriority", 0, PRIORITY_COUNT - 1, &priority, status) &&
		stomp_read_number(frame, "JMSExpiration", 0, INT64_MAX, &headers->expires_ms,
				  status) &&
		stomp_read_number(frame, "JMSTimestamp", 0, TIMESTAMP_MAX_MS,
				  &headers->timestamp_ms, status) &&
		(!mode.data ||
		 keywords_choose(modes, slice_trim(mode), "JMSDeliveryMode", &mode_index, status));

	headers->priority = (uint8_t)priority;
	headers->persistent = mode_index % 2;
	headers->correlation_id = stomp_either_header(frame, "JMSCorrelationID", "correlation-id");
	headers->type = stomp_either_header(frame, "JMSType", "type");
	draft->reply_to = stomp_either_header(frame, "JMSReplyTo", "reply-to");
	return valid;
}

static bool read_reply_to(struct stomp_client *client, struct slice text,
			  struct stomp_destination *reply_to, struct status *status)
{
	return !text.length || (stomp_read_destination(client, text, reply_to, status) &&
				name_check(reply_to->address.name, "The name in reply-to", status));
}

/* As in ActiveMQ, a body with a content-length is not transformed, and a bad one stays text. */
static bool transform(const struct stomp_frame *frame, struct send_draft *draft,
		      struct status *status)
{
	static const char *const names[] = {[XSTREAM_NONE] = "jms-byte",
					    [XSTREAM_XML] = "jms-map-xml",
					    [XSTREAM_JSON] = "jms-map-json",
					    NULL};
	struct slice name = stomp_header(frame, "transformation");
	int form = name.data ? keywords_find(names, slice_trim(name)) : XSTREAM_NONE;

	if (form <= XSTREAM_NONE || stomp_header(frame, "content-length").data)
		return true;
	if (frame->body.length > XSTREAM_MAX_READ_BYTES)
		return status_fail(status, STATUS_TOO_LARGE,
				   "The body has %zu bytes, and the limit for a transformation is "
				   "%d; send it as text.",
				   frame->body.length, XSTREAM_MAX_READ_BYTES);
	if (xstream_read_map(&draft->map, frame->body, (enum xstream_form)form)) {
		draft->headers.body_type = BODY_MAP;
		draft->headers.input = NULL;
		draft->body = buffer_slice(&draft->map);
	} else if (!stomp_header(frame, "transformation-error").data) {
		properties_add(
			draft->properties, SLICE("transformation-error"),
			value_string(
				SLICE("The body is not a map of plain values in XStream's form.")));
	}
	return true;
}

struct message *stomp_read_message(struct stomp_client *client, const struct stomp_frame *frame,
				   struct status *status)
{
	struct send_draft draft = {
		.headers =
			{
				.sender = slice_of(client->user),
				.input = client->transport->input,
				.persistent = true,
				.message_id = stomp_header(frame, "message-id"),
				.correlation_id = stomp_header(frame, "correlation-id"),
				.type = stomp_header(frame, "type"),
				.content_type = stomp_header(frame, "content-type"),
			},
		.body = frame->body,
		.reply_to = stomp_header(frame, "reply-to"),
		.properties = &client->value_buffer,
	};
	struct stomp_destination reply_to = {0};
	struct message *message = NULL;

	draft.properties->length = 0;
	draft.headers.timestamp_ms = read_timestamp(frame, draft.properties);
	if (read_plain_headers(frame, &draft.headers, status) &&
	    read_properties(frame, &draft, status) &&
	    (!draft.has_jms_headers || read_jms_headers(frame, &draft, status)) &&
	    read_reply_to(client, draft.reply_to, &reply_to, status) &&
	    transform(frame, &draft, status)) {
		draft.headers.reply_to = reply_to.address;
		draft.headers.properties = buffer_slice(draft.properties);
		message = message_create(&draft.headers, draft.body,
					 client->ops->now_ms(client->session), status);
	}
	buffer_free(&reply_to.storage);
	buffer_free(&draft.map);
	return message;
}
