/*
 * The decoder of codec.h. One thread at a time. It reads through one reader whose error sticks,
 * and bounds nesting, objects and the marshal cache.
 */
#include <stdarg.h>
#include <stdio.h>

#include "base/limits.h"
#include "base/reader.h"
#include "format/java_text.h"
#include "proto/openwire/codec/codec.h"

enum {
	MAX_DEPTH = 8
};

/* A cached object, followed by the bytes of its strings. */
struct ow_cache_entry {
	size_t bytes;
	_Alignas(max_align_t) char object[];
};

struct decoding {
	struct ow_decoder *decoder;
	struct ow_arena *arena;
	struct reader reader;
	struct slice bits;
	size_t next_bit;
	unsigned depth;
	char fault[160]; /* the first error; empty if the input was only truncated */
};

PRINTF_LIKE(2) static void fail(struct decoding *decoding, const char *format, ...)
{
	va_list arguments;

	if (decoding->reader.failed)
		return;
	reader_fail(&decoding->reader);
	va_start(arguments, format);
	vsnprintf(decoding->fault, sizeof(decoding->fault), format, arguments);
	va_end(arguments);
}

static uint64_t read_number(struct decoding *decoding, size_t width)
{
	return reader_big_endian(&decoding->reader, width);
}

static bool read_flag(struct decoding *decoding)
{
	if (!decoding->decoder->format.tight)
		return reader_byte(&decoding->reader);

	size_t bit = decoding->next_bit++;

	if (bit / 8 >= decoding->bits.length)
		reader_fail(&decoding->reader);
	return !decoding->reader.failed && (uint8_t)decoding->bits.data[bit / 8] >> bit % 8 & 1;
}

static int64_t read_long(struct decoding *decoding)
{
	static const uint8_t widths[2][2] = {{0, 2}, {4, 8}};

	if (!decoding->decoder->format.tight)
		return (int64_t)read_number(decoding, 8);

	bool wide = read_flag(decoding);

	return (int64_t)read_number(decoding, widths[wide][read_flag(decoding)]);
}

static struct slice read_bytes(struct decoding *decoding)
{
	return read_flag(decoding) ? reader_bytes(&decoding->reader, read_number(decoding, 4))
				   : (struct slice){0};
}

static struct slice read_string(struct decoding *decoding)
{
	struct buffer converted = {0};

	if (!read_flag(decoding))
		return (struct slice){0};
	/* Skip the flag that says the string is ASCII; the bytes are checked anyway. */
	if (decoding->decoder->format.tight)
		read_flag(decoding);

	struct slice java = reader_bytes(&decoding->reader, read_number(decoding, 2));

	if (java_text_is_plain(java))
		return java;
	if (decoding->decoder->format.bytewise)
		java_text_decode_bytewise(&converted, java);
	else
		java_text_decode(&converted, java);
	array_push(&decoding->decoder->borrowed, converted.data);
	return buffer_slice(&converted);
}

/* The handshake turns stack traces off, so none follows the message. */
static struct ow_throwable read_throwable(struct decoding *decoding)
{
	struct ow_throwable throwable = {0};

	if (read_flag(decoding)) {
		throwable.class_name = read_string(decoding);
		throwable.message = read_string(decoding);
	}
	return throwable;
}

static bool holds_slice(enum ow_kind kind)
{
	return kind == OW_KIND_STRING || kind == OW_KIND_BYTES;
}

/* Nested objects become NULL in the copy, because they may be evicted from the cache first. */
static struct ow_cache_entry *copy_of(const struct ow_object *object)
{
	const struct ow_layout *layout = ow_layout_of(object->type);
	size_t bytes = layout->struct_bytes;

	for (const struct ow_field *field = layout->fields; field->name; field++)
		if (holds_slice(field->kind))
			bytes += ((const struct slice *)(const void *)((const char *)object +
								       field->offset))
					 ->length;

	struct ow_cache_entry *copy = memory_allocate(sizeof(*copy) + bytes);
	char *next = slice_copy(copy->object,
				(struct slice){(const char *)object, layout->struct_bytes});

	copy->bytes = bytes;
	for (const struct ow_field *field = layout->fields; field->name; field++) {
		void *member = copy->object + field->offset;
		struct slice *slice = member;

		if (field->kind >= OW_KIND_NESTED) {
			memset(member, 0, sizeof(void *));
		} else if (holds_slice(field->kind) && slice->data) {
			slice_copy(next, *slice);
			slice->data = next;
			next += slice->length;
		}
	}
	return copy;
}

static void cache_put(struct decoding *decoding, size_t index, const struct ow_object *object)
{
	struct ow_decoder *decoder = decoding->decoder;

	while (decoder->cache.count <= index)
		array_push(&decoder->cache, NULL);

	struct ow_cache_entry **slot = &decoder->cache.items[index];

	if (*slot) {
		decoder->cache_bytes -= (*slot)->bytes;
		array_push(&decoder->borrowed, *slot);
	}
	*slot = object ? copy_of(object) : NULL;
	decoder->cache_bytes += *slot ? (*slot)->bytes : 0;
	if (decoder->cache_bytes > LIMIT_OPENWIRE_CACHE_BYTES)
		fail(decoding, "takes the marshal cache past %d bytes", LIMIT_OPENWIRE_CACHE_BYTES);
}

/* An empty cache entry stands for null, which the client caches like any other value. */
static const struct ow_object *cache_get(const struct ow_decoder *decoder, size_t index)
{
	const struct ow_cache_entry *entry =
		index < decoder->cache.count ? decoder->cache.items[index] : NULL;

	return entry ? (const void *)entry->object : NULL;
}

static const struct ow_object *check_type(struct decoding *decoding, const struct ow_field *field,
					  const struct ow_object *object)
{
	if (object && (object->type < field->lowest_type || object->type > field->highest_type))
		fail(decoding, "has a %s as its %s", ow_type_name(object->type), field->name);
	return decoding->reader.failed ? NULL : object;
}

// NOLINTBEGIN(misc-no-recursion): objects hold objects, to no more than MAX_DEPTH

static const struct ow_object *read_object(struct decoding *decoding, uint8_t type);

static const struct ow_object *read_nested(struct decoding *decoding)
{
	if (!read_flag(decoding))
		return NULL;
	uint8_t type = reader_byte(&decoding->reader);

	if (decoding->decoder->format.tight &&
	    (ow_is_message(type) || type == OW_WIRE_FORMAT_INFO) && read_flag(decoding))
		fail(decoding, "holds a %s that was encoded apart", ow_type_name(type));
	return read_object(decoding, type);
}

static const struct ow_object *read_cached(struct decoding *decoding, const struct ow_field *field)
{
	struct ow_decoder *decoder = decoding->decoder;

	if (!decoder->format.cache_size)
		return check_type(decoding, field, read_nested(decoding));

	bool is_new = read_flag(decoding);
	size_t index = read_number(decoding, 2);

	if (index >= decoder->format.cache_size && !(is_new && index == OW_NOT_CACHED))
		fail(decoding, "names place %zu of a marshal cache of %zu", index,
		     decoder->format.cache_size);

	const struct ow_object *object = check_type(
		decoding, field, is_new ? read_nested(decoding) : cache_get(decoder, index));

	if (is_new && index != OW_NOT_CACHED && !decoding->reader.failed)
		cache_put(decoding, index, object);
	return object;
}

static void skip_array(struct decoding *decoding)
{
	size_t used_bytes = decoding->arena->used_bytes;

	if (!read_flag(decoding))
		return;
	for (uint64_t left = read_number(decoding, 2); left && !decoding->reader.failed; left--) {
		const struct ow_object *item = read_nested(decoding);

		if (item && !decoding->reader.failed && decoding->decoder->visit_item)
			decoding->decoder->visit_item(decoding->decoder->context, item);
		decoding->arena->used_bytes = used_bytes;
	}
}

static void read_reference(struct decoding *decoding, const struct ow_field *field, void *member)
{
	const struct ow_object *object =
		field->kind == OW_KIND_CACHED ? read_cached(decoding, field)
					      : check_type(decoding, field, read_nested(decoding));

	if (!object && field->required)
		fail(decoding, "lacks its %s", field->name);
	memcpy(member, &object, sizeof(void *));
}

static void read_field(struct decoding *decoding, const struct ow_field *field, void *member)
{
	switch (field->kind) {
	case OW_KIND_BOOL:
		*(bool *)member = read_flag(decoding);
		break;
	case OW_KIND_BYTE:
		*(int8_t *)member = (int8_t)read_number(decoding, 1);
		break;
	case OW_KIND_INT:
		*(int32_t *)member = (int32_t)read_number(decoding, 4);
		break;
	case OW_KIND_LONG:
		*(int64_t *)member = read_long(decoding);
		break;
	case OW_KIND_STRING:
		*(struct slice *)member = read_string(decoding);
		break;
	case OW_KIND_BYTES:
		*(struct slice *)member = read_bytes(decoding);
		break;
	case OW_KIND_MAGIC:
		*(struct slice *)member = reader_bytes(&decoding->reader, OW_MAGIC_BYTES);
		break;
	case OW_KIND_BODY:
		((struct ow_body *)member)->bulk = read_bytes(decoding);
		break;
	case OW_KIND_ARRAY:
		skip_array(decoding);
		break;
	case OW_KIND_THROWABLE:
		*(struct ow_throwable *)member = read_throwable(decoding);
		break;
	case OW_KIND_NESTED:
	case OW_KIND_CACHED:
		read_reference(decoding, field, member);
		break;
	}
}

static const struct ow_object *read_object(struct decoding *decoding, uint8_t type)
{
	const struct ow_layout *layout = ow_layout_of(type);
	struct ow_arena *arena = decoding->arena;

	if (!layout) {
		fail(decoding, "has the unknown type %u", type);
		return NULL;
	}
	if (decoding->depth == MAX_DEPTH ||
	    arena->used_bytes + layout->struct_bytes > sizeof(arena->bytes)) {
		fail(decoding, "has too many objects within objects");
		return NULL;
	}
	struct ow_object *object =
		memset(arena->bytes + arena->used_bytes, 0, layout->struct_bytes);

	arena->used_bytes += (layout->struct_bytes + sizeof(max_align_t) - 1) /
			     sizeof(max_align_t) * sizeof(max_align_t);
	object->type = type;
	if (layout->is_command) {
		object->command_id = (int32_t)read_number(decoding, 4);
		object->response_required = read_flag(decoding);
	}
	decoding->depth++;
	for (const struct ow_field *field = layout->fields; field->name; field++)
		if (field->since <= MAX(decoding->decoder->format.version, 1))
			read_field(decoding, field, (char *)object + field->offset);
	decoding->depth--;
	return object;
}

// NOLINTEND(misc-no-recursion)

static struct slice read_bits(struct reader *reader)
{
	uint64_t length = reader_byte(reader);

	if (length == 0xc0)
		length = reader_byte(reader);
	else if (length == 0x80)
		length = reader_big_endian(reader, 2);
	return reader_bytes(reader, length);
}

const struct ow_object *ow_decode(struct ow_decoder *decoder, struct slice frame,
				  struct ow_arena *arena, struct status *status)
{
	struct decoding decoding = {.decoder = decoder, .arena = arena, .reader = reader_of(frame)};
	uint8_t type = reader_byte(&decoding.reader);

	arena->used_bytes = 0;
	if (decoder->format.tight && ow_layout_of(type))
		decoding.bits = read_bits(&decoding.reader);

	const struct ow_object *command = read_object(&decoding, type);

	if (!decoding.reader.failed)
		return command;
	status_set(status, STATUS_INVALID,
		   "A %s %s; check that the client speaks OpenWire up to version %d.",
		   ow_type_name(type), *decoding.fault ? decoding.fault : "is cut short",
		   OW_VERSION);
	return NULL;
}

void ow_decoder_release(struct ow_decoder *decoder)
{
	array_each(memory, &decoder->borrowed)
		free(*memory);
	array_free(&decoder->borrowed);
}

void ow_decoder_free(struct ow_decoder *decoder)
{
	ow_decoder_release(decoder);
	array_each(entry, &decoder->cache)
		free(*entry);
	array_free(&decoder->cache);
}
