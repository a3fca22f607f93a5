/* From a message as the client sends it to the broker's own form. */
#define ZLIB_CONST
#include <inttypes.h>
#include <zlib.h>

#include "base/java_text.h"
#include "base/limits.h"
#include "broker/primitives.h"
#include "proto/openwire/client.h"

enum {
	/* In front of a text, and of a compressed bytes body. We go by the bytes that follow. */
	LENGTH_BYTES = 4,
	INFLATE_STEP_BYTES = 64 * KIB,
};

/* What a message's slices may point into. */
struct scratch {
	struct buffer inflated;
	struct buffer text;
	struct buffer name;
	struct buffer value;
	struct buffer content_type;
	struct buffer id;
	struct buffer reply_to;
};

static bool inflate_body(struct slice compressed, size_t max_bytes, struct buffer *out,
			 struct status *status)
{
	z_stream stream = {.next_in = (const Bytef *)compressed.data,
			   .avail_in = (uInt)compressed.length};
	int result = inflateInit(&stream);

	while (result == Z_OK && out->length <= max_bytes) {
		stream.next_out = (Bytef *)buffer_reserve(out, INFLATE_STEP_BYTES);
		stream.avail_out = INFLATE_STEP_BYTES;
		result = inflate(&stream, Z_NO_FLUSH);
		out->length += INFLATE_STEP_BYTES - stream.avail_out;
	}
	inflateEnd(&stream);
	if (out->length > max_bytes)
		return status_fail(status, STATUS_TOO_LARGE,
				   "The compressed body expands to more than the limit; send less, "
				   "or raise limits.message_bytes.");
	return result == Z_STREAM_END || status_fail(status, STATUS_INVALID,
						     "The compressed body is damaged; send it "
						     "again, or turn off useCompression.");
}

static bool read_body(const struct ow_client *client, const struct ow_message *sent,
		      struct headers *headers, struct slice *body, struct scratch *scratch,
		      struct status *status)
{
	static const enum body_type types[] = {BODY_NONE,   BODY_BYTES,  BODY_MAP,
					       BODY_OBJECT, BODY_STREAM, BODY_TEXT};

	if (sent->base.type == OW_BLOB_MESSAGE)
		return status_fail(status, STATUS_UNSUPPORTED,
				   "Penstock does not support BlobMessage; send a BytesMessage, or "
				   "the file's URL as text.");
	headers->body_type = types[sent->base.type - OW_MESSAGE];
	*body = sent->content.bulk;
	if (sent->compressed && body->length) {
		if (!inflate_body(
			    slice_skip(*body, headers->body_type == BODY_BYTES ? LENGTH_BYTES : 0),
			    client->options->message_bytes + LENGTH_BYTES, &scratch->inflated,
			    status))
			return false;
		*body = buffer_slice(&scratch->inflated);
	}
	if (headers->body_type != BODY_TEXT)
		return true;
	/* A null text has no content, or the length -1. */
	if (!body->length || body->data[0] & 0x80)
		headers->body_type = BODY_NULL_TEXT;
	*body = slice_skip(*body, LENGTH_BYTES);
	if (!java_text_is_plain(*body)) {
		java_text_decode(&scratch->text, *body);
		*body = buffer_slice(&scratch->text);
	}
	return true;
}

/* As in ActiveMQ, the property "content-type" is what other protocols have as a header. */
static bool read_properties(const struct ow_message *sent, struct buffer *out,
			    struct scratch *scratch, struct status *status)
{
	struct reader reader = reader_of(sent->properties);

	if (sent->properties.length > 2 * LIMIT_HEAD_BYTES)
		return status_fail(status, STATUS_TOO_LARGE,
				   "The properties take %zu bytes, and the limit is %d; put the "
				   "data in the body.",
				   sent->properties.length, LIMIT_HEAD_BYTES);
	if (sent->group.data)
		properties_add(out, SLICE("JMSXGroupID"), value_string(sent->group));
	if (sent->group_sequence)
		properties_add(out, SLICE("JMSXGroupSeq"),
			       (struct value){VALUE_INT, .integer = sent->group_sequence});
	for (uint32_t left = primitive_read_count(&reader); left && !reader.failed; left--) {
		struct slice name = primitive_read_name(&reader, &scratch->name);
		struct value value = primitive_read(&reader, &scratch->value);

		if (value.type == VALUE_STRING && value.text.length &&
		    slice_is(name, "content-type"))
			buffer_add(&scratch->content_type, value.text);
		else
			properties_add(out, name, value);
	}
	return !reader.failed || status_fail(status, STATUS_INVALID,
					     "The properties are malformed, or nest deeper than %d "
					     "levels; put the data in the body.",
					     LIMIT_VALUE_NESTING);
}

/* The JMSMessageID, spelled as the producer's application sees it. */
static struct slice read_id(const struct ow_message *sent, struct buffer *out)
{
	const struct ow_producer_id *producer =
		sent->id->producer ? sent->id->producer : sent->producer;

	if (sent->id->text_view.data)
		return sent->id->text_view;
	buffer_add(out, producer->connection);
	buffer_printf(out, ":%" PRId64 ":%" PRId64 ":%" PRId64, producer->session, producer->value,
		      sent->id->sequence);
	return buffer_slice(out);
}

static void scratch_free(struct scratch *scratch)
{
	buffer_free(&scratch->inflated);
	buffer_free(&scratch->text);
	buffer_free(&scratch->name);
	buffer_free(&scratch->value);
	buffer_free(&scratch->content_type);
	buffer_free(&scratch->id);
	buffer_free(&scratch->reply_to);
}

struct message *ow_read_message(struct ow_client *client, const struct ow_message *sent,
				struct status *status)
{
	struct scratch scratch = {0};
	struct headers headers = {
		.priority = (uint8_t)MIN(MAX(sent->priority, 0), PRIORITY_COUNT - 1),
		.persistent = sent->persistent,
		.timestamp_ms = MAX(sent->timestamp_ms, 0),
		.expires_ms = MAX(sent->expires_ms, 0),
		.message_id = read_id(sent, &scratch.id),
		.correlation_id = sent->correlation_id,
		.type = sent->jms_type,
	};
	struct message *message = NULL;
	struct slice body;

	if (sent->reply_to)
		headers.reply_to = ow_read_address(sent->reply_to, &scratch.reply_to);
	client->properties.length = 0;
	if ((!sent->reply_to ||
	     name_check(headers.reply_to.name, "The name in JMSReplyTo", status)) &&
	    read_properties(sent, &client->properties, &scratch, status) &&
	    read_body(client, sent, &headers, &body, &scratch, status)) {
		headers.properties = buffer_slice(&client->properties);
		headers.content_type = buffer_slice(&scratch.content_type);
		message = message_create(&headers, body, session_now_ms(client->session), status);
	}
	scratch_free(&scratch);
	return message;
}
