#include "proto/amqp/outline.h"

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
	[OUTLINE_BINARY] = 0xa0, [OUTLINE_STRING] = 0xa1, [OUTLINE_SYMBOL] = 0xa3,
	[OUTLINE_LIST] = 0xc0,   [OUTLINE_MAP] = 0xc1,    [OUTLINE_ARRAY] = 0xe0,
};

static size_t width_of(uint8_t format)
{
	return format & FORMAT_WIDE ? 4 : 1;
}

/* Returns the bytes of a value that follow its format code and size. */
static struct slice take_contents(struct reader *reader, uint8_t format)
{
	static const uint8_t fixed_bytes[] = {0, 1, 2, 4, 8, 16};

	if (format >= FORMAT_FIRST_SIZED)
		return reader_bytes(reader, reader_big_endian(reader, width_of(format)));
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

struct slice outline_take(struct reader *reader)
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
	struct reader members;
	uint64_t left;
	/* Shared by an array's elements; FORMAT_DESCRIBED (0) in a list or map. */
	uint8_t format;
};

static struct level enter(struct slice contents, uint8_t format, uint64_t *values)
{
	struct level level = {reader_of(contents), .format = FORMAT_DESCRIBED};

	level.left = reader_big_endian(&level.members, width_of(format));
	*values += level.left;
	if (format >= FORMAT_FIRST_ARRAY)
		level.format = take_format(&level.members, values);
	if ((format & ~FORMAT_WIDE) == formats[OUTLINE_MAP] && level.left % 2)
		reader_fail(&level.members);
	/* Zero-width elements cost the sender nothing, so they must not be walked one by one. */
	if ((level.format & 0xf0) == FORMAT_NULL)
		level.left = 0;
	return level;
}

uint64_t outline_count(struct slice value)
{
	struct level levels[LIMIT_VALUE_NESTING + 1];
	size_t depth = 0;
	uint64_t values = 1;

	levels[0] = (struct level){reader_of(value), .left = 1};
	for (;;) {
		struct level *level = &levels[depth];

		if (level->members.failed || (!level->left && reader_has_more(&level->members)))
			return 0;
		if (!level->left && !depth)
			return values;
		if (!level->left--) {
			depth--;
			continue;
		}
		uint8_t format =
			level->format ? level->format : take_format(&level->members, &values);
		struct slice contents = take_contents(&level->members, format);

		if (format < FORMAT_FIRST_COMPOUND)
			continue;
		if (++depth == COUNT_OF(levels))
			return 0;
		levels[depth] = enter(contents, format, &values);
	}
}

bool outline_is_sound(struct slice value)
{
	uint64_t count = outline_count(value);

	return count && count <= PROTON_MAX_VALUES;
}

enum outline_kind outline_kind(struct slice value)
{
	uint8_t format = value.length ? (uint8_t)value.data[0] : FORMAT_NULL;

	if (format == FORMAT_NULL)
		return OUTLINE_NULL;
	if (format == FORMAT_DESCRIBED)
		return OUTLINE_DESCRIBED;
	if (format == FORMAT_LIST0)
		return OUTLINE_LIST;
	for (enum outline_kind kind = OUTLINE_BINARY;
	     format >= FORMAT_FIRST_SIZED && kind <= OUTLINE_ARRAY; kind++)
		if (formats[kind] == (format & ~FORMAT_WIDE))
			return kind;
	return OUTLINE_FIXED;
}

static struct slice contents_of(struct slice value)
{
	struct reader reader = reader_of(value);
	uint8_t format = reader_byte(&reader);

	return take_contents(&reader, format);
}

struct slice outline_payload(struct slice value)
{
	enum outline_kind kind = outline_kind(value);

	return kind >= OUTLINE_BINARY && kind <= OUTLINE_SYMBOL ? contents_of(value)
								: (struct slice){0};
}

bool outline_number(struct slice value, uint64_t *number)
{
	/* true, false, uint0, ulong0, ubyte, smalluint, smallulong, boolean, ushort, uint, ulong */
	if (!value.length ||
	    !slice_has(SLICE("\x41\x42\x43\x44\x50\x52\x53\x56\x60\x70\x80"), value.data[0]))
		return false;

	struct reader reader = reader_of(contents_of(value));

	*number = value.data[0] == FORMAT_TRUE ? 1 : reader_big_endian(&reader, reader.rest.length);
	return true;
}

bool outline_is_true(struct slice value)
{
	uint64_t number;

	return outline_number(value, &number) && number;
}

struct reader outline_members(struct slice value)
{
	enum outline_kind kind = outline_kind(value);

	if (kind != OUTLINE_LIST && kind != OUTLINE_MAP)
		return reader_of((struct slice){0});
	return reader_of(slice_skip(contents_of(value), width_of((uint8_t)value.data[0])));
}

void outline_fields(struct slice list, struct slice *fields, size_t count)
{
	struct reader members = outline_members(list);

	for (size_t i = 0; i < count; i++)
		fields[i] = outline_take(&members);
}

struct slice outline_find(struct slice map, const char *key)
{
	for (struct reader members = outline_members(map); reader_has_more(&members);) {
		struct slice name = outline_payload(outline_take(&members));
		struct slice value = outline_take(&members);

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

struct described outline_described(struct slice value)
{
	if (outline_kind(value) != OUTLINE_DESCRIBED)
		return (struct described){AMQP_UNKNOWN, value};

	struct reader reader = reader_of(slice_skip(value, 1));
	struct slice descriptor = outline_take(&reader);
	uint64_t code;

	if (!outline_number(descriptor, &code))
		code = code_named(outline_payload(descriptor));
	return (struct described){code <= AMQP_FOOTER ? (enum amqp_code)code : AMQP_UNKNOWN,
				  reader.rest};
}

void outline_add_code(struct buffer *out, enum amqp_code code)
{
	buffer_add(out,
		   (struct slice){(char[]){FORMAT_DESCRIBED, FORMAT_SMALL_ULONG, (char)code}, 3});
}

void outline_add_lead(struct buffer *out, enum outline_kind kind, size_t bytes)
{
	uint8_t format = (uint8_t)(formats[kind] | (bytes > UINT8_MAX ? FORMAT_WIDE : 0));

	buffer_add_byte(out, format);
	buffer_add_big_endian(out, bytes, width_of(format));
}

void outline_add_text(struct buffer *out, enum outline_kind kind, struct slice text)
{
	outline_add_lead(out, kind, text.length);
	buffer_add(out, text);
}

void outline_add_null(struct buffer *out)
{
	buffer_add_byte(out, FORMAT_NULL);
}

void outline_add_others(struct buffer *out, struct slice map, const char *key)
{
	for (struct reader members = outline_members(map); reader_has_more(&members);) {
		struct slice name = outline_take(&members);
		struct slice value = outline_take(&members);

		if (slice_is(outline_payload(name), key))
			continue;
		buffer_add(out, name);
		buffer_add(out, value);
	}
}

size_t outline_open(struct buffer *out, enum outline_kind kind)
{
	buffer_add_byte(out, (uint8_t)(formats[kind] | FORMAT_WIDE));
	buffer_add_big_endian(out, 0, 8);
	return out->length;
}

void outline_close(struct buffer *out, size_t opened)
{
	struct reader members = reader_of(slice_skip(buffer_slice(out), opened));
	size_t count = 0;

	while (outline_take(&members).length)
		count++;
	buffer_set_big_endian(out, opened - 8, 4 + out->length - opened, 4);
	buffer_set_big_endian(out, opened - 4, count, 4);
}
