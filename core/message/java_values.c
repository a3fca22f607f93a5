#include "message/java_values.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/limits.h"
#include "base/text.h"
#include "format/java_text.h"

enum java_tag {
	TAG_NULL,
	TAG_BOOLEAN,
	TAG_BYTE,
	TAG_CHARACTER,
	TAG_SHORT,
	TAG_INT,
	TAG_LONG,
	TAG_DOUBLE,
	TAG_FLOAT,
	TAG_STRING,
	TAG_BYTES,
	TAG_MAP,
	TAG_LIST,
	TAG_LONG_STRING,
	TAG_RAW_STRING, /* stored form only: bytes that must not be read as modified UTF-8 */
	TAG_COUNT,
};

/* Every value opens with a number of `width` bytes: the value, its length, or its member count. */
static const struct {
	enum value_type type;
	uint8_t width;
} forms[TAG_COUNT] = {
	[TAG_NULL] = {VALUE_NULL, 0},         [TAG_BOOLEAN] = {VALUE_BOOLEAN, 1},
	[TAG_BYTE] = {VALUE_BYTE, 1},         [TAG_CHARACTER] = {VALUE_NESTED, 2},
	[TAG_SHORT] = {VALUE_SHORT, 2},       [TAG_INT] = {VALUE_INT, 4},
	[TAG_LONG] = {VALUE_LONG, 8},         [TAG_DOUBLE] = {VALUE_DOUBLE, 8},
	[TAG_FLOAT] = {VALUE_FLOAT, 4},       [TAG_STRING] = {VALUE_STRING, 2},
	[TAG_BYTES] = {VALUE_BYTES, 4},       [TAG_MAP] = {VALUE_NESTED, 4},
	[TAG_LIST] = {VALUE_NESTED, 4},       [TAG_LONG_STRING] = {VALUE_STRING, 4},
	[TAG_RAW_STRING] = {VALUE_STRING, 4},
};

/* A scalar value, or the header of a map or list. Its text is still in modified UTF-8. */
struct java_token {
	enum java_tag tag;
	struct value value;
};

/* A map or list that a walk is inside. */
struct java_container {
	bool is_map;
	bool has_members;
	uint32_t left;
};

/* The state of a copy that re-encodes strings. Nothing is copied until one of them changes. */
struct reencoding {
	struct buffer *out;
	struct slice uncopied;
	enum string_encoding encoding;
	bool to_stored; /* from STRING_ENCODING_BYTES */
	struct buffer encoded;
	bool changed;
};

struct java_walk {
	struct reader reader;
	struct reencoding *reencoding; /* or NULL */
	struct buffer *json;           /* or NULL */
	size_t enough_bytes;
	struct buffer scratch;
	size_t depth;
	struct java_container levels[LIMIT_VALUE_NESTING];
};

static int64_t signed_of(uint64_t bits, size_t width)
{
	uint64_t sign = UINT64_C(1) << (8 * width - 1);

	return (int64_t)((bits ^ sign) - sign);
}

static double float_of(uint64_t bits)
{
	uint32_t narrow = (uint32_t)bits;
	float real;

	memcpy(&real, &narrow, sizeof(real));
	return real;
}

static struct java_token read_token(struct reader *reader)
{
	uint8_t tag = reader_byte(reader);

	if (tag >= TAG_COUNT) {
		reader_fail(reader);
		return (struct java_token){0};
	}
	uint64_t number = reader_big_endian(reader, forms[tag].width);
	/* This also decodes a double, whose bits share the union with the integer. */
	struct value value = {.type = forms[tag].type, .integer = (int64_t)number};

	if (value.type == VALUE_BOOLEAN)
		value.integer = number != 0;
	else if (value_is_integer(value))
		value.integer = signed_of(number, forms[tag].width);
	else if (value.type == VALUE_FLOAT)
		value.real = float_of(number);
	else if (value.type == VALUE_STRING || value.type == VALUE_BYTES)
		value.text = reader_bytes(reader, number);
	return (struct java_token){tag, value};
}

static uint32_t count_of(struct java_token token)
{
	return token.value.integer > INT32_MAX ? 0 : (uint32_t)token.value.integer;
}

static struct slice decoded(struct slice java, struct buffer *scratch)
{
	if (java_text_is_plain(java))
		return java;
	scratch->length = 0;
	java_text_decode(scratch, java);
	return buffer_slice(scratch);
}

static struct slice text_of(struct java_token token, struct buffer *scratch)
{
	return token.tag == TAG_RAW_STRING ? token.value.text : decoded(token.value.text, scratch);
}

static void add_sized(struct buffer *out, enum java_tag tag, struct slice bytes)
{
	buffer_add_byte(out, (uint8_t)tag);
	buffer_add_big_endian(out, bytes.length, forms[tag].width);
	buffer_add(out, bytes);
}

static void add_string(struct buffer *out, struct slice text, enum string_encoding encoding)
{
	enum java_tag tag =
		text.length <= JAVA_TEXT_ALWAYS_SHORT_BYTES ? TAG_STRING : TAG_LONG_STRING;
	struct buffer java = {0};

	if (encoding == STRING_ENCODING_BYTES || java_text_is_plain(text))
		add_sized(out, tag, text);
	else if (!java_text_encode(&java, text))
		add_sized(out, TAG_BYTES, text);
	else
		add_sized(out, tag, encoding == STRING_ENCODING_JAVA ? buffer_slice(&java) : text);
	buffer_free(&java);
}

struct slice java_value_read_name(struct reader *reader, struct buffer *scratch)
{
	return decoded(reader_bytes(reader, reader_big_endian(reader, 2)), scratch);
}

uint32_t java_value_read_count(struct reader *reader)
{
	/* Java writes -1 for a map that is null. */
	int64_t count = reader_has_more(reader) ? signed_of(reader_big_endian(reader, 4), 4) : 0;

	return (uint32_t)MAX(count, 0);
}

static void emit(struct java_walk *walk, const char *text)
{
	if (walk->json)
		buffer_add_string(walk->json, text);
}

static void emit_scalar(struct java_walk *walk, struct java_token token)
{
	struct slice text = token.value.type < VALUE_STRING || token.tag == TAG_CHARACTER
				    ? (struct slice){0}
				    : slice_prefix(token.value.text, walk->enough_bytes);
	bool quoted = token.value.type == VALUE_BYTES ||
		      (value_is_real(token.value) && !isfinite(token.value.real));

	if (token.value.type == VALUE_NULL) {
		emit(walk, "null");
	} else if (token.value.type == VALUE_STRING) {
		token.value.text = text;
		text_add_json(walk->json, text_of(token, &walk->scratch));
	} else if (token.tag == TAG_CHARACTER) {
		buffer_printf(walk->json, "\"\\u%04" PRIx64 "\"", (uint64_t)token.value.integer);
	} else {
		if (token.value.type == VALUE_BYTES)
			token.value.text = text;
		emit(walk, quoted ? "\"" : "");
		value_add_plain(walk->json, token.value);
		emit(walk, quoted ? "\"" : "");
	}
}

static void enter(struct java_walk *walk, bool is_map, uint32_t count)
{
	if (walk->depth == COUNT_OF(walk->levels)) {
		reader_fail(&walk->reader);
		return;
	}
	walk->levels[walk->depth++] = (struct java_container){.is_map = is_map, .left = count};
	emit(walk, is_map ? "{" : "[");
}

/* Replaces the input from `start` to the reader's position with the re-encoded bytes. */
static void substitute(struct java_walk *walk, const char *start)
{
	struct reencoding *reencoding = walk->reencoding;
	struct slice old = {start, (size_t)(walk->reader.rest.data - start)};

	if (!slice_equal(old, buffer_slice(&reencoding->encoded))) {
		buffer_add(reencoding->out,
			   slice_prefix(reencoding->uncopied,
					(size_t)(start - reencoding->uncopied.data)));
		buffer_add(reencoding->out, buffer_slice(&reencoding->encoded));
		reencoding->uncopied = walk->reader.rest;
		reencoding->changed = true;
	}
	reencoding->encoded.length = 0;
}

static void reencode_string(struct java_walk *walk, struct java_token token, const char *start)
{
	struct reencoding *reencoding = walk->reencoding;
	bool in_outer_map = walk->depth == 1 && walk->levels[0].is_map;
	struct slice text = token.value.text;

	if (walk->reader.failed || (token.tag != TAG_RAW_STRING && java_text_is_plain(text)))
		return;
	if (!reencoding->to_stored)
		add_string(&reencoding->encoded, text_of(token, &walk->scratch),
			   reencoding->encoding == STRING_ENCODING_UTF8 && !in_outer_map
				   ? STRING_ENCODING_JAVA
				   : reencoding->encoding);
	else if (!slice_equal(decoded(text, &walk->scratch), text))
		add_sized(&reencoding->encoded, TAG_RAW_STRING, text);
	else
		return;
	substitute(walk, start);
}

static void reencode_name(struct java_walk *walk, struct slice name, const char *start)
{
	struct reencoding *reencoding = walk->reencoding;
	struct slice java = {start + 2, (size_t)(walk->reader.rest.data - start) - 2};

	if (reencoding->encoding != STRING_ENCODING_BYTES || java_text_is_plain(java))
		return;
	if (reencoding->to_stored) {
		walk->scratch.length = 0;
		java_text_decode_bytewise(&walk->scratch, java);
		java_text_add_short(&reencoding->encoded, buffer_slice(&walk->scratch));
	} else {
		java_text_add_short_bytewise(&reencoding->encoded, name);
	}
	substitute(walk, start);
}

static void visit_value(struct java_walk *walk)
{
	const char *start = walk->reader.rest.data;
	struct java_token token = read_token(&walk->reader);

	if (token.tag == TAG_MAP || token.tag == TAG_LIST)
		enter(walk, token.tag == TAG_MAP, count_of(token));
	else if (walk->json)
		emit_scalar(walk, token);
	else if (walk->reencoding && token.value.type == VALUE_STRING)
		reencode_string(walk, token, start);
}

static void visit_member(struct java_walk *walk, struct java_container *level)
{
	emit(walk, level->has_members ? "," : "");
	level->has_members = true;
	level->left--;
	if (level->is_map) {
		const char *start = walk->reader.rest.data;
		struct slice name = java_value_read_name(&walk->reader, &walk->scratch);

		if (walk->json)
			text_add_json(walk->json, name);
		else if (walk->reencoding && !walk->reader.failed)
			reencode_name(walk, name, start);
		emit(walk, ":");
	}
	visit_value(walk);
}

static void run(struct java_walk *walk, enum java_values_shape shape)
{
	if (shape == JAVA_VALUES_ONE)
		visit_value(walk);
	else if (shape == JAVA_VALUES_MAP)
		enter(walk, true, java_value_read_count(&walk->reader));
	else
		enter(walk, false, UINT32_MAX);

	while (walk->depth && !walk->reader.failed &&
	       (!walk->json || walk->json->length <= walk->enough_bytes)) {
		struct java_container *level = &walk->levels[walk->depth - 1];
		bool stream_ends = shape == JAVA_VALUES_STREAM && walk->depth == 1 &&
				   !reader_has_more(&walk->reader);

		if (level->left && !stream_ends) {
			visit_member(walk, level);
		} else {
			emit(walk, level->is_map ? "}" : "]");
			walk->depth--;
		}
	}
	buffer_free(&walk->scratch);
}

bool java_values_check(struct slice bytes, enum java_values_shape shape)
{
	struct java_walk walk = {.reader = reader_of(bytes)};

	run(&walk, shape);
	return !walk.reader.failed && !reader_has_more(&walk.reader);
}

void java_values_add_json(struct buffer *out, struct slice bytes, enum java_values_shape shape,
			  size_t enough_bytes)
{
	run(&(struct java_walk){.reader = reader_of(bytes),
				.json = out,
				.enough_bytes = enough_bytes},
	    shape);
}

static bool reencode(struct reencoding reencoding, enum java_values_shape shape)
{
	run(&(struct java_walk){.reader = reader_of(reencoding.uncopied),
				.reencoding = &reencoding},
	    shape);
	if (reencoding.changed)
		buffer_add(reencoding.out, reencoding.uncopied);
	buffer_free(&reencoding.encoded);
	return reencoding.changed;
}

bool java_values_reencode(struct buffer *out, struct slice bytes, enum java_values_shape shape,
			  enum string_encoding encoding)
{
	return reencode((struct reencoding){.out = out, .uncopied = bytes, .encoding = encoding},
			shape);
}

bool java_values_reencode_from_bytes(struct buffer *out, struct slice bytes,
				     enum java_values_shape shape)
{
	return reencode((struct reencoding){.out = out,
					    .uncopied = bytes,
					    .encoding = STRING_ENCODING_BYTES,
					    .to_stored = true},
			shape);
}

struct value java_value_read(struct reader *reader, struct buffer *scratch)
{
	struct slice start = reader->rest;
	struct java_token token = read_token(reader);
	struct value value = token.value;

	if (value.type == VALUE_STRING)
		value.text = text_of(token, scratch);
	if (value.type != VALUE_NESTED)
		return value;

	struct java_walk walk = {.reader = reader_of(start)};

	run(&walk, JAVA_VALUES_ONE);
	*reader = walk.reader;
	value.text = slice_prefix(start, start.length - reader->rest.length);
	return value;
}

struct java_value java_value_read_start(struct reader *reader, struct buffer *scratch)
{
	struct java_token token = read_token(reader);
	struct java_value java_value = {JAVA_VALUE_PLAIN, token.value};

	if (token.value.type == VALUE_STRING)
		java_value.value.text = text_of(token, scratch);
	if (token.tag == TAG_CHARACTER)
		java_value.kind = JAVA_VALUE_CHARACTER;
	if (token.tag == TAG_MAP || token.tag == TAG_LIST) {
		java_value.kind = token.tag == TAG_MAP ? JAVA_VALUE_MAP : JAVA_VALUE_LIST;
		java_value.value.integer = count_of(token);
	}
	return java_value;
}

static uint64_t opening_number(struct value value)
{
	if (value.type == VALUE_BYTES)
		return value.text.length;
	if (value.type != VALUE_FLOAT)
		return (uint64_t)value.integer;

	float real = (float)value.real;
	uint32_t bits;

	memcpy(&bits, &real, sizeof(bits));
	return bits;
}

static void add_value(struct buffer *out, struct value value, enum string_encoding encoding)
{
	enum java_tag tag = TAG_NULL;

	if (value.type == VALUE_STRING) {
		add_string(out, value.text, encoding);
		return;
	}
	if (value.type != VALUE_NESTED) {
		while (forms[tag].type != value.type)
			tag++;
		buffer_add_byte(out, (uint8_t)tag);
		buffer_add_big_endian(out, opening_number(value), forms[tag].width);
	}
	if (value.type >= VALUE_BYTES)
		buffer_add(out, value.text);
}

void java_value_add_start(struct buffer *out, struct java_value java_value)
{
	static const enum java_tag tags[] = {[JAVA_VALUE_CHARACTER] = TAG_CHARACTER,
					     [JAVA_VALUE_MAP] = TAG_MAP,
					     [JAVA_VALUE_LIST] = TAG_LIST};
	enum java_tag tag = tags[java_value.kind];

	if (java_value.kind == JAVA_VALUE_PLAIN) {
		add_value(out, java_value.value, STRING_ENCODING_JAVA);
		return;
	}
	buffer_add_byte(out, (uint8_t)tag);
	buffer_add_big_endian(out, (uint64_t)java_value.value.integer, forms[tag].width);
}

void java_value_add_named(struct buffer *out, struct property member, enum string_encoding encoding)
{
	if (encoding == STRING_ENCODING_BYTES)
		java_text_add_short_bytewise(out, member.name);
	else
		java_text_add_short(out, member.name);
	/*
	 * A string inside a nested value is no direct member of the map, so it is in Java's form.
	 */
	if (member.value.type != VALUE_NESTED ||
	    !java_values_reencode(out, member.value.text, JAVA_VALUES_ONE,
				  encoding == STRING_ENCODING_UTF8 ? STRING_ENCODING_JAVA
								   : encoding))
		add_value(out, member.value, encoding);
}
