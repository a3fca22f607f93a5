#include "proto/amqp/codec/encoding.h"

#include "base/limits.h"

/* Format codes. The upper four bits give the category and the width of the size. */
enum {
	FORMAT_DESCRIBED = 0x00,
	FORMAT_NULL = 0x40,
	FORMAT_TRUE = 0x41,
	FORMAT_LIST0 = 0x45,
	FORMAT_SMALL_ULONG = 0x53,
	FORMAT_FIRST_SIZED = 0xa0,
	FORMAT_FIRST_COMPOUND = 0xc0,
	FORMAT_FIRST_ARRAY = 0xe0,
	FORMAT_WIDE = 0x10, /* sizes and counts take four bytes, not one */
};

enum {
	MAX_DESCRIPTORS = 4, /* nested on one value */
	PROTON_MAX_VALUES = 65000,
};

/* The format codes with one-byte sizes. */
static const uint8_t formats[] = {
	[ENCODING_BINARY] = 0xa0, [ENCODING_STRING] = 0xa1, [ENCODING_SYMBOL] = 0xa3,
	[ENCODING_LIST] = 0xc0,   [ENCODING_MAP] = 0xc1,    [ENCODING_ARRAY] = 0xe0,
};

static size_t width_of(uint8_t format)
{
	return format & FORMAT_WIDE ? 4 : 1;
}

/* Returns the bytes of a value that follow its format code and size. */
static inline struct slice take_contents(struct reader *reader, uint8_t format)
{
	static const uint8_t fixed_bytes[] = {0, 1, 2, 4, 8, 16};

	if (format >= FORMAT_FIRST_SIZED)
		return reader_bytes(reader, format & FORMAT_WIDE ? reader_big_endian(reader, 4)
								 : reader_byte(reader));
	if (format >= FORMAT_NULL)
		return reader_bytes(reader, fixed_bytes[(format - FORMAT_NULL) >> 4]);
	reader_fail(reader);
	return (struct slice){0};
}

/*
 * Skips descriptors, and returns the format code. Adds the nodes that Proton needs for them to
 * `values`.
 */
static uint8_t take_format(struct reader *reader, uint64_t *values)
{
	uint8_t format = reader_byte(reader);

	for (size_t count = 0; format == FORMAT_DESCRIBED && !reader->failed; count++) {
		uint8_t descriptor = reader_byte(reader);

		if (count == MAX_DESCRIPTORS || descriptor >= FORMAT_FIRST_COMPOUND)
			reader_fail(reader);
		take_contents(reader, descriptor);
		format = reader_byte(reader);
		*values += 2;
	}
	return format;
}

struct slice encoding_take(struct reader *reader)
{
	struct slice start = reader->rest;
	uint64_t unused = 0;

	if (!reader_has_more(reader))
		return (struct slice){0};
	take_contents(reader, take_format(reader, &unused));
	return slice_prefix(start, reader->failed ? 0 : start.length - reader->rest.length);
}

/* A list, map or array that encoding_count() has entered. */
struct level {
	struct reader elements;
	uint64_t left;
	/* Shared by an array's elements; FORMAT_DESCRIBED (0) in a list or map. */
	uint8_t format;
};

static struct level enter(struct slice contents, uint8_t format, uint64_t *values)
{
	struct level level = {.elements = reader_of(contents), .format = FORMAT_DESCRIBED};

	level.left = reader_big_endian(&level.elements, width_of(format));
	*values += level.left;
	if (format >= FORMAT_FIRST_ARRAY)
		level.format = take_format(&level.elements, values);
	if ((format & ~FORMAT_WIDE) == formats[ENCODING_MAP] && level.left % 2)
		reader_fail(&level.elements);
	/* Zero-width elements cost the sender nothing, so they must not be walked one by one. */
	if ((level.format & 0xf0) == FORMAT_NULL)
		level.left = 0;
	return level;
}

uint64_t encoding_count(struct slice value)
{
	struct level levels[LIMIT_VALUE_NESTING + 1];
	size_t depth = 0;
	uint64_t values = 1;

	levels[0] = (struct level){.elements = reader_of(value), .left = 1};
	for (;;) {
		struct level *level = &levels[depth];

		if (level->elements.failed || (!level->left && reader_has_more(&level->elements)))
			return 0;
		if (!level->left && !depth)
			return values;
		if (!level->left--) {
			depth--;
			continue;
		}
		uint8_t format =
			level->format ? level->format : take_format(&level->elements, &values);
		struct slice contents = take_contents(&level->elements, format);

		if (format < FORMAT_FIRST_COMPOUND)
			continue;
		if (++depth == COUNT_OF(levels))
			return 0;
		levels[depth] = enter(contents, format, &values);
	}
}

bool encoding_is_decodable(struct slice value)
{
	uint64_t count = encoding_count(value);

	return count && count <= PROTON_MAX_VALUES;
}

enum encoding_kind encoding_kind(struct slice value)
{
	uint8_t format = value.length ? (uint8_t)value.data[0] : FORMAT_NULL;

	if (format == FORMAT_NULL)
		return ENCODING_NULL;
	if (format == FORMAT_DESCRIBED)
		return ENCODING_DESCRIBED;
	if (format == FORMAT_LIST0)
		return ENCODING_LIST;
	for (enum encoding_kind kind = ENCODING_BINARY;
	     format >= FORMAT_FIRST_SIZED && kind <= ENCODING_ARRAY; kind++)
		if (formats[kind] == (format & ~FORMAT_WIDE))
			return kind;
	return ENCODING_FIXED;
}

static struct slice contents_of(struct slice value)
{
	struct reader reader = reader_of(value);
	uint8_t format = reader_byte(&reader);

	return take_contents(&reader, format);
}

struct slice encoding_payload(struct slice value)
{
	enum encoding_kind kind = encoding_kind(value);

	return kind >= ENCODING_BINARY && kind <= ENCODING_SYMBOL ? contents_of(value)
								  : (struct slice){0};
}

bool encoding_number(struct slice value, uint64_t *number)
{
	/* true, false, uint0, ulong0, ubyte, smalluint, smallulong, boolean, ushort, uint, ulong */
	if (!value.length ||
	    !slice_has(SLICE("\x41\x42\x43\x44\x50\x52\x53\x56\x60\x70\x80"), value.data[0]))
		return false;

	struct reader reader = reader_of(contents_of(value));

	*number = value.data[0] == FORMAT_TRUE ? 1 : reader_big_endian(&reader, reader.rest.length);
	return true;
}

bool encoding_is_true(struct slice value)
{
	uint64_t number;

	return encoding_number(value, &number) && number;
}

struct reader encoding_elements(struct slice value)
{
	enum encoding_kind kind = encoding_kind(value);

	if (kind != ENCODING_LIST && kind != ENCODING_MAP)
		return reader_of((struct slice){0});
	return reader_of(slice_skip(contents_of(value), width_of((uint8_t)value.data[0])));
}

void encoding_fields(struct slice list, struct slice *fields, size_t count)
{
	struct reader elements = encoding_elements(list);

	for (size_t i = 0; i < count; i++)
		fields[i] = encoding_take(&elements);
}

struct slice encoding_find(struct slice map, const char *key)
{
	for (struct reader elements = encoding_elements(map); reader_has_more(&elements);) {
		struct slice name = encoding_payload(encoding_take(&elements));
		struct slice value = encoding_take(&elements);

		if (slice_is(name, key))
			return value;
	}
	return (struct slice){0};
}

/* Performatives are left out, because Proton accepts only their numeric descriptors. */
static enum amqp_code code_named(struct slice name)
{
	static const struct {
		enum amqp_code code;
		const char *name;
	} names[] = {
		{AMQP_DECLARE, "amqp:declare:list"},
		{AMQP_DISCHARGE, "amqp:discharge:list"},
		{AMQP_HEADER, "amqp:header:list"},
		{AMQP_DELIVERY_ANNOTATIONS, "amqp:delivery-annotations:map"},
		{AMQP_MESSAGE_ANNOTATIONS, "amqp:message-annotations:map"},
		{AMQP_PROPERTIES, "amqp:properties:list"},
		{AMQP_APPLICATION_PROPERTIES, "amqp:application-properties:map"},
		{AMQP_DATA, "amqp:data:binary"},
		{AMQP_SEQUENCE, "amqp:amqp-sequence:list"},
		{AMQP_VALUE, "amqp:amqp-value:*"},
		{AMQP_FOOTER, "amqp:footer:map"},
	};

	for (size_t i = 0; i < COUNT_OF(names); i++)
		if (slice_is(name, names[i].name))
			return names[i].code;
	return AMQP_UNKNOWN;
}

struct described encoding_described(struct slice value)
{
	if (encoding_kind(value) != ENCODING_DESCRIBED)
		return (struct described){.code = AMQP_UNKNOWN, .value = value};

	struct reader reader = reader_of(slice_skip(value, 1));
	struct slice descriptor = encoding_take(&reader);
	uint64_t code;

	if (!encoding_number(descriptor, &code))
		code = code_named(encoding_payload(descriptor));
	return (struct described){.code = code <= AMQP_FOOTER ? (enum amqp_code)code : AMQP_UNKNOWN,
				  .value = reader.rest};
}

void encoding_add_descriptor(struct buffer *out, enum amqp_code code)
{
	buffer_add(out,
		   (struct slice){(char[]){FORMAT_DESCRIBED, FORMAT_SMALL_ULONG, (char)code}, 3});
}

void encoding_add_size_prefix(struct buffer *out, enum encoding_kind kind, size_t bytes)
{
	uint8_t format = (uint8_t)(formats[kind] | (bytes > UINT8_MAX ? FORMAT_WIDE : 0));

	buffer_add_byte(out, format);
	buffer_add_big_endian(out, bytes, width_of(format));
}

void encoding_add_text(struct buffer *out, enum encoding_kind kind, struct slice text)
{
	encoding_add_size_prefix(out, kind, text.length);
	buffer_add(out, text);
}

void encoding_add_null(struct buffer *out)
{
	buffer_add_byte(out, FORMAT_NULL);
}

void encoding_add_pairs_except(struct buffer *out, struct slice map, const char *key)
{
	for (struct reader elements = encoding_elements(map); reader_has_more(&elements);) {
		struct slice name = encoding_take(&elements);
		struct slice value = encoding_take(&elements);

		if (slice_is(encoding_payload(name), key))
			continue;
		buffer_add(out, name);
		buffer_add(out, value);
	}
}

size_t encoding_open(struct buffer *out, enum encoding_kind kind)
{
	buffer_add_byte(out, (uint8_t)(formats[kind] | FORMAT_WIDE));
	buffer_add_big_endian(out, 0, 8);
	return out->length;
}

void encoding_close(struct buffer *out, size_t opened)
{
	struct reader elements = reader_of(slice_skip(buffer_slice(out), opened));
	size_t count = 0;

	while (encoding_take(&elements).length)
		count++;
	buffer_set_big_endian(out, opened - 8, 4 + out->length - opened, 4);
	buffer_set_big_endian(out, opened - 4, count, 4);
}
