/*
 * Converts the body sections of an AMQP message to the broker's body, and back. One thread at a
 * time. A body that JMS cannot express is kept as its encoded sections.
 */
#include "base/limits.h"
#include "base/text.h"
#include "format/java_text.h"
#include "message/java_values.h"
#include "proto/amqp/codec/mapping.h"

static enum body_type type_of_bytes(struct slice bytes, enum jms_type stated,
				    struct slice content_type)
{
	bool says_text = stated == JMS_TEXT ||
			 (stated == JMS_UNSTATED && slice_take_prefix(&content_type, "text/"));

	if (says_text && text_is_utf8(bytes))
		return BODY_TEXT;
	return slice_is(content_type, AMQP_OBJECT_TYPE) ? BODY_OBJECT : BODY_BYTES;
}

static bool add_elements(struct buffer *out, pn_data_t *codec, struct reader elements, bool named)
{
	struct buffer storage = {0};
	struct value value;
	bool fits = true;

	while (fits && reader_has_more(&elements)) {
		if (named) {
			struct slice name = encoding_take(&elements);

			fits = (encoding_kind(name) == ENCODING_STRING ||
				encoding_kind(name) == ENCODING_SYMBOL) &&
			       java_text_is_short(encoding_payload(name));
			java_text_add_short(out, encoding_payload(name));
		}
		fits = fits && amqp_read_value(codec, encoding_take(&elements), &storage, &value);
		if (fits)
			java_value_add_start(out, (struct java_value){JAVA_VALUE_PLAIN, value});
	}
	buffer_free(&storage);
	return fits;
}

static bool add_map(struct buffer *out, pn_data_t *codec, struct slice map)
{
	struct reader elements = encoding_elements(map);
	size_t count = 0;

	while (encoding_take(&elements).length)
		count++;
	buffer_add_big_endian(out, count / 2, 4);
	return add_elements(out, codec, encoding_elements(map), true);
}

/* A list becomes a stream of its elements, and any other value a stream of one. */
static bool add_stream(struct buffer *out, pn_data_t *codec, struct slice sections)
{
	for (struct reader reader = reader_of(sections); reader_has_more(&reader);) {
		struct slice value = encoding_described(encoding_take(&reader)).value;
		bool is_list = encoding_kind(value) == ENCODING_LIST;

		if (!add_elements(out, codec, is_list ? encoding_elements(value) : reader_of(value),
				  false))
			return false;
	}
	return true;
}

static void join_data(struct buffer *out, struct slice sections)
{
	for (struct reader reader = reader_of(sections); reader_has_more(&reader);)
		buffer_add(out, encoding_payload(encoding_described(encoding_take(&reader)).value));
}

/* Bounds the work of conversion, since an array can declare any number of nulls in a few bytes. */
static bool has_too_many_values(struct slice sections)
{
	uint64_t count = 0;

	for (struct reader reader = reader_of(sections); reader_has_more(&reader);)
		count += encoding_count(encoding_take(&reader));
	return count > LIMIT_AMQP_BODY_VALUES;
}

static bool convert(struct amqp_body *body, pn_data_t *codec, struct slice sections,
		    enum jms_type stated)
{
	static const enum body_type empty_types[] = {
		[JMS_MESSAGE] = BODY_NONE, [JMS_OBJECT] = BODY_OBJECT, [JMS_MAP] = BODY_MAP,
		[JMS_BYTES] = BODY_BYTES,  [JMS_STREAM] = BODY_STREAM, [JMS_TEXT] = BODY_NULL_TEXT,
		[JMS_UNSTATED] = BODY_NONE};
	struct reader reader = reader_of(sections);
	struct slice first = encoding_described(encoding_take(&reader)).value;
	enum encoding_kind kind = encoding_kind(first);
	bool fits = true;

	body->as_encoded =
		kind >= ENCODING_BINARY && kind <= ENCODING_SYMBOL && !reader_has_more(&reader);
	if (kind > ENCODING_SYMBOL && has_too_many_values(sections))
		return false;
	if (kind == ENCODING_BINARY && !body->as_encoded)
		join_data(&body->storage, sections);
	else if (kind == ENCODING_MAP)
		fits = add_map(&body->storage, codec, first);
	else if (kind > ENCODING_SYMBOL)
		fits = add_stream(&body->storage, codec, sections);
	body->bytes = body->as_encoded ? encoding_payload(first) : buffer_slice(&body->storage);

	if (kind == ENCODING_NULL)
		body->type = empty_types[stated];
	else if (kind == ENCODING_BINARY)
		body->type = type_of_bytes(body->bytes, stated, body->content_type);
	else
		body->type = kind <= ENCODING_SYMBOL ? BODY_TEXT
			     : kind == ENCODING_MAP  ? BODY_MAP
						     : BODY_STREAM;
	return fits;
}

struct amqp_body amqp_read_body(pn_data_t *codec, struct slice sections, enum jms_type stated,
				struct slice content_type)
{
	struct amqp_body body = {.content_type = content_type};

	if (!convert(&body, codec, sections, stated)) {
		buffer_free(&body.storage);
		return (struct amqp_body){.type = BODY_BYTES,
					  .bytes = sections,
					  .content_type = SLICE(AMQP_SECTIONS_TYPE),
					  .as_encoded = true};
	}
	/* These content types only repeat the body's type. */
	if (body.type == BODY_OBJECT ||
	    (stated == JMS_BYTES && slice_is(content_type, AMQP_BYTES_TYPE)))
		body.content_type = (struct slice){0};
	return body;
}

static void add_java_values(struct buffer *out, pn_data_t *codec, struct slice body, bool is_map)
{
	struct reader reader = reader_of(body);
	size_t opened = encoding_open(out, is_map ? ENCODING_MAP : ENCODING_LIST);
	struct buffer storage = {0};

	if (is_map)
		java_value_read_count(&reader);
	while (reader_has_more(&reader)) {
		if (is_map)
			amqp_add_string(out, java_value_read_name(&reader, &storage));
		amqp_add_value(out, codec, java_value_read(&reader, &storage));
	}
	encoding_close(out, opened);
	buffer_free(&storage);
}

bool amqp_add_body(struct buffer *out, pn_data_t *codec, enum body_type type, struct slice body)
{
	/* Text from another protocol may not be UTF-8. Sending it as bytes loses nothing. */
	bool is_text = type == BODY_TEXT && text_is_utf8(body);

	if (type == BODY_MAP || type == BODY_STREAM) {
		encoding_add_descriptor(out, type == BODY_MAP ? AMQP_VALUE : AMQP_SEQUENCE);
		add_java_values(out, codec, body, type == BODY_MAP);
		return false;
	}
	if (type == BODY_NONE || type == BODY_NULL_TEXT) {
		encoding_add_descriptor(out, AMQP_VALUE);
		encoding_add_null(out);
		return false;
	}
	encoding_add_descriptor(out, is_text ? AMQP_VALUE : AMQP_DATA);
	encoding_add_size_prefix(out, is_text ? ENCODING_STRING : ENCODING_BINARY, body.length);
	return true;
}
