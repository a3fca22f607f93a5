/* The encoder of codec.h. One thread at a time. It never copies the bulk of a message's body. */
#include <assert.h>

#include "base/limits.h"
#include "format/java_text.h"
#include "proto/openwire/codec/codec.h"

enum {
	/*
	 * Only this many of the peer's cache entries are used, indexed by hash to avoid a search.
	 */
	USED_CACHE_ENTRIES = 64,
	/* A data buffer that has grown past this size is freed before the next command. */
	KEPT_BYTES = 16 * KIB,
};

struct encoding {
	struct ow_encoder *encoder;
	struct ow_format format;
	struct buffer *data;
	size_t bit_count;
	struct slice bulk;
	size_t bulk_offset;
};

static void write_flag(struct encoding *encoding, bool flag)
{
	if (!encoding->format.tight) {
		buffer_add_byte(encoding->data, flag);
		return;
	}
	size_t bit = encoding->bit_count++;

	if (bit % 8 == 0)
		buffer_add_byte(&encoding->encoder->bits, 0);
	((uint8_t *)encoding->encoder->bits.data)[bit / 8] |= (uint8_t)(flag << bit % 8);
}

static void write_long(struct encoding *encoding, uint64_t number)
{
	size_t width = 8;

	if (encoding->format.tight) {
		width = number > UINT32_MAX ? 8 : number > UINT16_MAX ? 4 : number ? 2 : 0;
		write_flag(encoding, width >= 4);
		write_flag(encoding, width == 2 || width == 8);
	}
	buffer_add_big_endian(encoding->data, number, width);
}

static void write_string(struct encoding *encoding, struct slice text)
{
	write_flag(encoding, text.data);
	if (!text.data)
		return;
	if (encoding->format.tight)
		write_flag(encoding, java_text_is_plain(text));
	if (encoding->format.bytewise)
		java_text_add_short_bytewise(encoding->data, text);
	else
		java_text_add_short(encoding->data, text);
}

static void write_bytes(struct encoding *encoding, struct slice bytes)
{
	write_flag(encoding, bytes.data);
	if (!bytes.data)
		return;
	buffer_add_big_endian(encoding->data, bytes.length, 4);
	buffer_add(encoding->data, bytes);
}

static void write_body(struct encoding *encoding, const struct ow_body *body)
{
	size_t length = body->prefix.length + body->bulk.length;

	write_flag(encoding, length);
	if (!length)
		return;
	assert(!encoding->bulk.length);
	buffer_add_big_endian(encoding->data, length, 4);
	buffer_add(encoding->data, body->prefix);
	encoding->bulk = body->bulk;
	encoding->bulk_offset = encoding->data->length;
}

static void write_throwable(struct encoding *encoding, const struct ow_throwable *throwable)
{
	write_flag(encoding, throwable->class_name.data);
	if (!throwable->class_name.data)
		return;
	write_string(encoding, throwable->class_name);
	write_string(encoding, throwable->message);
}

// NOLINTBEGIN(misc-no-recursion): objects hold objects, as deep as we ourselves nest them

static void write_object(struct encoding *encoding, const struct ow_object *object);

static void write_nested(struct encoding *encoding, const struct ow_object *object)
{
	write_flag(encoding, object);
	if (!object)
		return;
	if (encoding->format.tight && ow_is_message(object->type))
		write_flag(encoding, false);
	buffer_add_byte(encoding->data, object->type);
	write_object(encoding, object);
}

/* Finds the object's index in the peer's cache. False on a miss, which claims that index for it. */
static bool find_index(struct ow_encoder *encoder, const struct ow_object *object, size_t *index)
{
	struct encoding loose = {
		.encoder = encoder, .format.version = OW_VERSION, .data = &encoder->key};

	encoder->key.length = 0;
	write_nested(&loose, object);
	if (!encoder->cache)
		encoder->cache = memory_zeroed(USED_CACHE_ENTRIES, sizeof(*encoder->cache));
	*index = (slice_hash(buffer_slice(&encoder->key)) >> 32) %
		 MIN(encoder->format.cache_size, USED_CACHE_ENTRIES);

	struct buffer *kept = &encoder->cache[*index];

	if (slice_equal(buffer_slice(kept), buffer_slice(&encoder->key)))
		return true;
	kept->length = 0;
	buffer_add(kept, buffer_slice(&encoder->key));
	return false;
}

static void write_cached(struct encoding *encoding, const struct ow_object *object)
{
	size_t index = OW_NOT_CACHED;
	bool is_new = true;

	if (encoding->format.cache_size) {
		is_new = !object || !find_index(encoding->encoder, object, &index);
		write_flag(encoding, is_new);
		buffer_add_big_endian(encoding->data, index, 2);
	}
	if (is_new)
		write_nested(encoding, object);
}

static void write_array(struct encoding *encoding, const struct ow_array *array)
{
	write_flag(encoding, array->items);
	if (!array->items)
		return;
	assert(array->count <= INT16_MAX);
	buffer_add_big_endian(encoding->data, array->count, 2);
	for (size_t i = 0; i < array->count; i++)
		write_nested(encoding, array->items[i]);
}

static const struct ow_object *reference_at(const void *member)
{
	const struct ow_object *object;

	memcpy(&object, member, sizeof(void *));
	return object;
}

static void write_field(struct encoding *encoding, enum ow_kind kind, const void *member)
{
	switch (kind) {
	case OW_KIND_BOOL:
		write_flag(encoding, *(const bool *)member);
		break;
	case OW_KIND_BYTE:
		buffer_add_byte(encoding->data, *(const uint8_t *)member);
		break;
	case OW_KIND_INT:
		buffer_add_big_endian(encoding->data, *(const uint32_t *)member, 4);
		break;
	case OW_KIND_LONG:
		write_long(encoding, *(const uint64_t *)member);
		break;
	case OW_KIND_STRING:
		write_string(encoding, *(const struct slice *)member);
		break;
	case OW_KIND_BYTES:
		write_bytes(encoding, *(const struct slice *)member);
		break;
	case OW_KIND_MAGIC:
		buffer_add(encoding->data, *(const struct slice *)member);
		break;
	case OW_KIND_BODY:
		write_body(encoding, member);
		break;
	case OW_KIND_ARRAY:
		write_array(encoding, member);
		break;
	case OW_KIND_THROWABLE:
		write_throwable(encoding, member);
		break;
	case OW_KIND_NESTED:
		write_nested(encoding, reference_at(member));
		break;
	case OW_KIND_CACHED:
		write_cached(encoding, reference_at(member));
		break;
	}
}

static void write_object(struct encoding *encoding, const struct ow_object *object)
{
	const struct ow_layout *layout = ow_layout_of(object->type);

	if (layout->is_command) {
		buffer_add_big_endian(encoding->data, (uint32_t)object->command_id, 4);
		write_flag(encoding, object->response_required);
	}
	for (const struct ow_field *field = layout->fields; field->name; field++)
		if (field->since <= MAX(encoding->format.version, 1))
			write_field(encoding, field->kind, (const char *)object + field->offset);
}

// NOLINTEND(misc-no-recursion)

static void add_bits(struct buffer *out, struct slice bits)
{
	if (bits.length > UINT8_MAX)
		buffer_add_byte(out, 0x80);
	else if (bits.length >= 64)
		buffer_add_byte(out, 0xc0);
	buffer_add_big_endian(out, bits.length, bits.length > UINT8_MAX ? 2 : 1);
	buffer_add(out, bits);
}

struct ow_encoded ow_encode(struct ow_encoder *encoder, const struct ow_object *command)
{
	struct encoding encoding = {
		.encoder = encoder, .format = encoder->format, .data = &encoder->data};
	struct buffer *head = &encoder->head;

	if (encoder->data.capacity > KEPT_BYTES)
		buffer_free(&encoder->data);
	head->length = encoder->bits.length = encoder->data.length = 0;
	write_object(&encoding, command);

	buffer_add_big_endian(head, 0, OW_SIZE_BYTES);
	buffer_add_byte(head, command->type);
	if (encoder->format.tight)
		add_bits(head, buffer_slice(&encoder->bits));
	buffer_set_big_endian(
		head, 0, head->length - OW_SIZE_BYTES + encoder->data.length + encoding.bulk.length,
		OW_SIZE_BYTES);

	struct slice data = buffer_slice(&encoder->data);

	return (struct ow_encoded){
		.head = buffer_slice(head),
		.before_bulk = slice_prefix(data, encoding.bulk_offset),
		.bulk = encoding.bulk,
		.after_bulk = slice_skip(data, encoding.bulk_offset),
	};
}

void ow_encoder_free(struct ow_encoder *encoder)
{
	for (size_t i = 0; encoder->cache && i < USED_CACHE_ENTRIES; i++)
		buffer_free(&encoder->cache[i]);
	free(encoder->cache);
	buffer_free(&encoder->head);
	buffer_free(&encoder->bits);
	buffer_free(&encoder->data);
	buffer_free(&encoder->key);
}
