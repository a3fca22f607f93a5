/*
 * Converts the body sections of an AMQP message to the broker's body, and back. One thread at a
 * time. A body that JMS cannot express is kept as its encoded sections.
 */
#include "base/limits.h"
#include "base/text.h"
#include "format/java_text.h"
#include "message/java_values.h"
#include "proto/amqp/mapping.h"

/* The content type that other protocols see for a body that JMS cannot express. */
#define SECTIONS_TYPE "application/x-amqp-sections"

static enum body_type type_of_bytes(struct slice bytes, enum jms_type stated,
				    struct slice content_type)
{
	bool says_text = stated == JMS_TEXT ||
			 (stated == JMS_UNSTATED && slice_take_prefix(&content_type, "text/"));

	if (says_text && text_is_utf8(bytes))
		return BODY_TEXT;
	return slice_is(content_type, AMQP_OBJECT_TYPE) ? BODY_OBJECT : BODY_BYTES;
}

static bool add_members(struct buffer *out, pn_data_t *scratch, struct reader members, bool named)
{
	struct buffer storage = {0};
	struct value value;
	bool fits = true;

	while (fits && reader_has_more(&members)) {
		if (named) {
			struct slice name = outline_take(&members);

			fits = (outline_kind(name) == OUTLINE_STRING ||
				outline_kind(name) == OUTLINE_SYMBOL) &&
			       java_text_is_short(outline_payload(name));
			java_text_add_short(out, outline_payload(name));
		}
		fits = fits && amqp_read_value(scratch, outline_take(&members), &storage, &value);
		if (fits)
			java_value_add_start(out, (struct java_value){JAVA_VALUE_PLAIN, value});
	}
	buffer_free(&storage);
	return fits;
}

static bool add_map(struct buffer *out, pn_data_t *scratch, struct slice map)
{
	struct reader members = outline_members(map);
	size_t count = 0;

	while (outline_take(&members).length)
		count++;
	buffer_add_big_endian(out, count / 2, 4);
	return add_members(out, scratch, outline_members(map), true);
}

/* A list becomes a stream of its elements, and any other value a stream of one. */
static bool add_stream(struct buffer *out, pn_data_t *scratch, struct slice sections)
{
	for (struct reader reader = reader_of(sections); reader_has_more(&reader);) {
		struct slice value = outline_described(outline_take(&reader)).value;
		bool is_list = outline_kind(value) == OUTLINE_LIST;

		if (!add_members(out, scratch, is_list ? outline_members(value) : reader_of(value),
				 false))
			return false;
	}
	return true;
}

static void join_data(struct buffer *out, struct slice sections)
{
	for (struct reader reader = reader_of(sections); reader_has_more(&reader);)
		buffer_add(out, outline_payload(outline_described(outline_take(&reader)).value));
}

/* Bounds the work of conversion, since an array can declare any number of nulls in a few bytes. */
static bool is_crowded(struct slice sections)
{
	uint64_t count = 0;

	for (struct reader reader = reader_of(sections); reader_has_more(&reader);)
		count += outline_count(outline_take(&reader));
	return count > LIMIT_AMQP_BODY_VALUES;
}

static bool convert(struct amqp_body *body, pn_data_t *scratch, struct slice sections,
		    enum jms_type stated)
{
	static const enum body_type empty_types[] = {
		[JMS_MESSAGE] = BODY_NONE, [JMS_OBJECT] = BODY_OBJECT, [JMS_MAP] = BODY_MAP,
		[JMS_BYTES] = BODY_BYTES,  [JMS_STREAM] = BODY_STREAM, [JMS_TEXT] = BODY_NULL_TEXT,
		[JMS_UNSTATED] = BODY_NONE};
	struct reader reader = reader_of(sections);
	struct slice first = outline_described(outline_take(&reader)).value;
	enum outline_kind kind = outline_kind(first);
	bool fits = true;

	body->as_encoded =
		kind >= OUTLINE_BINARY && kind <= OUTLINE_SYMBOL && !reader_has_more(&reader);
	if (kind > OUTLINE_SYMBOL && is_crowded(sections))
		return false;
	if (kind == OUTLINE_BINARY && !body->as_encoded)
		join_data(&body->storage, sections);
	else if (kind == OUTLINE_MAP)
		fits = add_map(&body->storage, scratch, first);
	else if (kind > OUTLINE_SYMBOL)
		fits = add_stream(&body->storage, scratch, sections);
	body->bytes = body->as_encoded ? outline_payload(first) : buffer_slice(&body->storage);

	if (kind == OUTLINE_NULL)
		body->type = empty_types[stated];
	else if (kind == OUTLINE_BINARY)
		body->type = type_of_bytes(body->bytes, stated, body->content_type);
	else
		body->type = kind <= OUTLINE_SYMBOL ? BODY_TEXT
			     : kind == OUTLINE_MAP  ? BODY_MAP
						    : BODY_STREAM;
	return fits;
}

struct amqp_body amqp_read_body(pn_data_t *scratch, struct slice sections, enum jms_type stated,
				struct slice content_type)
{
	struct amqp_body body = {.content_type = content_type};

	if (!convert(&body, scratch, sections, stated)) {
		buffer_free(&body.storage);
		return (struct amqp_body){BODY_BYTES, sections, SLICE(SECTIONS_TYPE),
					  .as_encoded = true};
	}
	/* These content types only repeat the body's type. */
	if (body.type == BODY_OBJECT ||
	    (stated == JMS_BYTES && slice_is(content_type, AMQP_BYTES_TYPE)))
		body.content_type = (struct slice){0};
	return body;
}

static void add_java_values(struct buffer *out, pn_data_t *scratch, struct slice body, bool is_map)
{
	struct reader reader = reader_of(body);
	size_t opened = outline_open(out, is_map ? OUTLINE_MAP : OUTLINE_LIST);
	struct buffer storage = {0};

	if (is_map)
		java_value_read_count(&reader);
	while (reader_has_more(&reader)) {
		if (is_map)
			amqp_add_string(out, java_value_read_name(&reader, &storage));
		amqp_add_value(out, scratch, java_value_read(&reader, &storage));
	}
	outline_close(out, opened);
	buffer_free(&storage);
}

bool amqp_add_body(struct buffer *out, pn_data_t *scratch, enum body_type type, struct slice body)
{
	/* Text from another protocol may not be UTF-8. Sending it as bytes loses nothing. */
	bool is_text = type == BODY_TEXT && text_is_utf8(body);

	if (type == BODY_MAP || type == BODY_STREAM) {
		outline_add_code(out, type == BODY_MAP ? AMQP_VALUE : AMQP_SEQUENCE);
		add_java_values(out, scratch, body, type == BODY_MAP);
		return false;
	}
	if (type == BODY_NONE || type == BODY_NULL_TEXT) {
		outline_add_code(out, AMQP_VALUE);
		outline_add_null(out);
		return false;
	}
	outline_add_code(out, is_text ? AMQP_VALUE : AMQP_DATA);
	outline_add_lead(out, is_text ? OUTLINE_STRING : OUTLINE_BINARY, body.length);
	return true;
}
