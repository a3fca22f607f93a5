#include "proto/openwire/codec/content.h"

#define ZLIB_CONST
#include <inttypes.h>
#include <zlib.h>

#include "base/limits.h"
#include "base/reader.h"
#include "format/java_text.h"

enum {
	/* The length in front of a text body, which is ignored, and of a compressed bytes body. */
	LENGTH_BYTES = 4,
	INFLATE_STEP_BYTES = 64 * KIB,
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

static void read_text(struct ow_content *content, enum string_encoding string_encoding)
{
	/* A null text has no content, or a length of -1. */
	if (!content->body.length || content->body.data[0] & 0x80)
		content->type = BODY_NULL_TEXT;
	content->body = slice_skip(content->body, LENGTH_BYTES);
	if (string_encoding != STRING_ENCODING_BYTES && !java_text_is_plain(content->body)) {
		java_text_decode(&content->text, content->body);
		content->body = buffer_slice(&content->text);
	}
}

bool ow_read_content(const struct ow_message *sent, enum string_encoding string_encoding,
		     size_t max_bytes, struct ow_content *content, struct status *status)
{
	static const enum body_type types[] = {BODY_NONE,   BODY_BYTES,  BODY_MAP,
					       BODY_OBJECT, BODY_STREAM, BODY_TEXT};

	if (sent->base.type == OW_BLOB_MESSAGE)
		return status_fail(status, STATUS_UNSUPPORTED,
				   "Penstock does not support BlobMessage; send a BytesMessage, or "
				   "the file's URL as text.");
	content->type = types[sent->base.type - OW_MESSAGE];
	content->body = sent->content.bulk;
	if (sent->compressed && content->body.length) {
		if (!inflate_body(slice_skip(content->body,
					     content->type == BODY_BYTES ? LENGTH_BYTES : 0),
				  max_bytes + LENGTH_BYTES, &content->inflated, status))
			return false;
		struct reader head = reader_of(content->body);

		content->body = buffer_slice(&content->inflated);
		/* The Java client also compresses the unused end of its buffer. */
		if (content->type == BODY_BYTES)
			content->body = slice_prefix(
				content->body, (size_t)reader_big_endian(&head, LENGTH_BYTES));
	}
	if (content->type == BODY_TEXT)
		read_text(content, string_encoding);
	else if (string_encoding == STRING_ENCODING_BYTES &&
		 (content->type == BODY_MAP || content->type == BODY_STREAM) &&
		 java_values_reencode_from_bytes(&content->text, content->body,
						 content->type == BODY_MAP ? JAVA_VALUES_MAP
									   : JAVA_VALUES_STREAM))
		content->body = buffer_slice(&content->text);
	return true;
}

void ow_content_free(struct ow_content *content)
{
	buffer_free(&content->inflated);
	buffer_free(&content->text);
}

struct slice ow_read_id(const struct ow_message *sent, struct buffer *out)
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
