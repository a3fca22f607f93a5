#include "message/java_values.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/limits.h"
#include "base/text.h"
#include "format/java_text.h"

enum tag {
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
	TAG_RAW_STRING, /* only in the stored form: bytes that would be misread as Java's encoding
			 */
	TAG_COUNT,
};

/* Every value opens with a number: itself, its length, or its count of members. */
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

/* A value, or the start of a map or list. Its text is still in Java's encoding. */
struct token {
	enum tag tag;
	struct value value;
};

/* A map or list that a walk is inside. */
struct level {
	bool is_map;
	bool has_members;
	uint32_t left;
};

/* A copy with strings spelled anew. Nothing is copied before one of them differs. */
struct respelling {
	struct buffer *out;
	struct slice uncopied;
	enum string_encoding spelling;
	bool to_stored; /* from STRING_ENCODING_BYTES */
	struct buffer spelled;
	bool changed;
};

struct walk {
	struct reader reader;
	struct respelling *respelling; /* or NULL */
	struct buffer *json;           /* or NULL */
	size_t enough_bytes;
	struct buffer scratch;
	size_t depth;
	struct level levels[LIMIT_VALUE_NESTING];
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

static struct token read_token(struct reader *reader)
{
	uint8_t tag = reader_byte(reader);

	if (tag >= TAG_COUNT) {
		reader_fail(reader);
		return (struct token){0};
	}
	uint64_t number = reader_big_endian(reader, forms[tag].width);
	/* A double needs no more than this: its bits share the integer's place. */
	struct value value = {forms[tag].type, .integer = (int64_t)number};

	if (value.type == VALUE_BOOLEAN)
		value.integer = number != 0;
	else if (value_is_integer(value))
		value.integer = signed_of(number, forms[tag].width);
	else if (value.type == VALUE_FLOAT)
		value.real = float_of(number);
	else if (value.type == VALUE_STRING || value.type == VALUE_BYTES)
		value.text = reader_bytes(reader, number);
	return (struct token){tag, value};
}

static uint32_t count_of(struct token token)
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

static struct slice text_of(struct token token, struct buffer *scratch)
{
	return token.tag == TAG_RAW_STRING ? token.value.text : decoded(token.value.text, scratch);
}

static void add_sized(struct buffer *out, enum tag tag, struct slice bytes)
{
	buffer_add_byte(out, (uint8_t)tag);
	buffer_add_big_endian(out, bytes.length, forms[tag].width);
	buffer_add(out, bytes);
}

static void add_string(struct buffer *out, struct slice text, enum string_encoding spelling)
{
	enum tag tag = text.length <= JAVA_TEXT_ALWAYS_SHORT_BYTES ? TAG_STRING : TAG_LONG_STRING;
	struct buffer java = {0};

	if (spelling == STRING_ENCODING_BYTES || java_text_is_plain(text))
		add_sized(out, tag, text);
	else if (!java_text_encode(&java, text))
		add_sized(out, TAG_BYTES, text);
	else
		add_sized(out, tag, spelling == STRING_ENCODING_JAVA ? buffer_slice(&java) : text);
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

static void emit(struct walk *walk, const char *text)
{
	if (walk->json)
		buffer_add_string(walk->json, text);
}

static void emit_scalar(struct walk *walk, struct token token)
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

static void enter(struct walk *walk, bool is_map, uint32_t count)
{
	if (walk->depth == COUNT_OF(walk->levels)) {
		reader_fail(&walk->reader);
		return;
	}
	walk->levels[walk->depth++] = (struct level){is_map, .left = count};
	emit(walk, is_map ? "{" : "[");
}

/* Puts what has been spelled in place of the bytes from `start` to where the walk has come. */
static void substitute(struct walk *walk, const char *start)
{
	struct respelling *respelling = walk->respelling;
	struct slice old = {start, (size_t)(walk->reader.rest.data - start)};

	if (!slice_equal(old, buffer_slice(&respelling->spelled))) {
		buffer_add(respelling->out,
			   slice_prefix(respelling->uncopied,
					(size_t)(start - respelling->uncopied.data)));
		buffer_add(respelling->out, buffer_slice(&respelling->spelled));
		respelling->uncopied = walk->reader.rest;
		respelling->changed = true;
	}
	respelling->spelled.length = 0;
}

static void respell_string(struct walk *walk, struct token token, const char *start)
{
	struct respelling *respelling = walk->respelling;
	bool in_outer_map = walk->depth == 1 && walk->levels[0].is_map;
	struct slice text = token.value.text;

	if (walk->reader.failed || (token.tag != TAG_RAW_STRING && java_text_is_plain(text)))
		return;
	if (!respelling->to_stored)
		add_string(&respelling->spelled, text_of(token, &walk->scratch),
			   respelling->spelling == STRING_ENCODING_UTF8 && !in_outer_map
				   ? STRING_ENCODING_JAVA
				   : respelling->spelling);
	else if (!slice_equal(decoded(text, &walk->scratch), text))
		add_sized(&respelling->spelled, TAG_RAW_STRING, text);
	else
		return;
	substitute(walk, start);
}

static void respell_name(struct walk *walk, struct slice name, const char *start)
{
	struct respelling *respelling = walk->respelling;
	struct slice java = {start + 2, (size_t)(walk->reader.rest.data - start) - 2};

	if (respelling->spelling != STRING_ENCODING_BYTES || java_text_is_plain(java))
		return;
	if (respelling->to_stored) {
		walk->scratch.length = 0;
		java_text_decode_bytewise(&walk->scratch, java);
		java_text_add_short(&respelling->spelled, buffer_slice(&walk->scratch));
	} else {
		java_text_add_short_bytewise(&respelling->spelled, name);
	}
	substitute(walk, start);
}

static void visit_value(struct walk *walk)
{
	const char *start = walk->reader.rest.data;
	struct token token = read_token(&walk->reader);

	if (token.tag == TAG_MAP || token.tag == TAG_LIST)
		enter(walk, token.tag == TAG_MAP, count_of(token));
	else if (walk->json)
		emit_scalar(walk, token);
	else if (walk->respelling && token.value.type == VALUE_STRING)
		respell_string(walk, token, start);
}

static void visit_member(struct walk *walk, struct level *level)
{
	emit(walk, level->has_members ? "," : "");
	level->has_members = true;
	level->left--;
	if (level->is_map) {
		const char *start = walk->reader.rest.data;
		struct slice name = java_value_read_name(&walk->reader, &walk->scratch);

		if (walk->json)
			text_add_json(walk->json, name);
		else if (walk->respelling && !walk->reader.failed)
			respell_name(walk, name, start);
		emit(walk, ":");
	}
	visit_value(walk);
}

static void run(struct walk *walk, enum java_values_shape shape)
{
	if (shape == JAVA_VALUES_ONE)
		visit_value(walk);
	else if (shape == JAVA_VALUES_MAP)
		enter(walk, true, java_value_read_count(&walk->reader));
	else
		enter(walk, false, UINT32_MAX);

	while (walk->depth && !walk->reader.failed &&
	       (!walk->json || walk->json->length <= walk->enough_bytes)) {
		struct level *level = &walk->levels[walk->depth - 1];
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
	struct walk walk = {.reader = reader_of(bytes)};

	run(&walk, shape);
	return !walk.reader.failed && !reader_has_more(&walk.reader);
}

void java_values_add_json(struct buffer *out, struct slice bytes, enum java_values_shape shape,
			  size_t enough_bytes)
{
	run(&(struct walk){.reader = reader_of(bytes), .json = out, .enough_bytes = enough_bytes},
	    shape);
}

static bool respell(struct respelling respelling, enum java_values_shape shape)
{
	run(&(struct walk){.reader = reader_of(respelling.uncopied), .respelling = &respelling},
	    shape);
	if (respelling.changed)
		buffer_add(respelling.out, respelling.uncopied);
	buffer_free(&respelling.spelled);
	return respelling.changed;
}

bool java_values_reencode(struct buffer *out, struct slice bytes, enum java_values_shape shape,
			  enum string_encoding spelling)
{
	return respell((struct respelling){.out = out, .uncopied = bytes, .spelling = spelling},
		       shape);
}

bool java_values_reencode_from_bytes(struct buffer *out, struct slice bytes,
				     enum java_values_shape shape)
{
	return respell((struct respelling){.out = out,
					   .uncopied = bytes,
					   .spelling = STRING_ENCODING_BYTES,
					   .to_stored = true},
		       shape);
}

struct value java_value_read(struct reader *reader, struct buffer *scratch)
{
	struct slice start = reader->rest;
	struct token token = read_token(reader);
	struct value value = token.value;

	if (value.type == VALUE_STRING)
		value.text = text_of(token, scratch);
	if (value.type != VALUE_NESTED)
		return value;

	struct walk walk = {.reader = reader_of(start)};

	run(&walk, JAVA_VALUES_ONE);
	*reader = walk.reader;
	value.text = slice_prefix(start, start.length - reader->rest.length);
	return value;
}

struct java_value java_value_read_start(struct reader *reader, struct buffer *scratch)
{
	struct token token = read_token(reader);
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

static void add_value(struct buffer *out, struct value value, enum string_encoding spelling)
{
	enum tag tag = TAG_NULL;

	if (value.type == VALUE_STRING) {
		add_string(out, value.text, spelling);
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
	static const enum tag tags[] = {[JAVA_VALUE_CHARACTER] = TAG_CHARACTER,
					[JAVA_VALUE_MAP] = TAG_MAP,
					[JAVA_VALUE_LIST] = TAG_LIST};
	enum tag tag = tags[java_value.kind];

	if (java_value.kind == JAVA_VALUE_PLAIN) {
		add_value(out, java_value.value, STRING_ENCODING_JAVA);
		return;
	}
	buffer_add_byte(out, (uint8_t)tag);
	buffer_add_big_endian(out, (uint64_t)java_value.value.integer, forms[tag].width);
}

void java_value_add_named(struct buffer *out, struct property member, enum string_encoding spelling)
{
	if (spelling == STRING_ENCODING_BYTES)
		java_text_add_short_bytewise(out, member.name);
	else
		java_text_add_short(out, member.name);
	/* A nested value does not stand directly in the map. */
	if (member.value.type != VALUE_NESTED ||
	    !java_values_reencode(out, member.value.text, JAVA_VALUES_ONE,
				  spelling == STRING_ENCODING_UTF8 ? STRING_ENCODING_JAVA
								   : spelling))
		add_value(out, member.value, spelling);
}
