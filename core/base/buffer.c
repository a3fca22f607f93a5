/* `inline` has the link-time optimiser copy the busiest of these into their callers. */
#include "base/buffer.h"

#include <assert.h>
#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum {
	FIRST_CAPACITY = 128
};

void buffer_free(struct buffer *buffer)
{
	free(buffer->data);
	*buffer = (struct buffer){0};
}

/*
 * Kept out of line, so that its callers are small enough to be inlined. It is not marked as cold:
 * a new buffer always grows, and the compiler would take all code after that for cold too.
 */
NEVER_INLINE static void grow(struct buffer *buffer, size_t needed)
{
	buffer->capacity = MAX(needed, FIRST_CAPACITY + buffer->capacity * 2);
	buffer->data = memory_resize(buffer->data, buffer->capacity, 1);
}

inline char *buffer_reserve(struct buffer *buffer, size_t bytes)
{
	if (buffer->length + bytes > buffer->capacity || !buffer->data)
		grow(buffer, buffer->length + bytes);
	return buffer->data + buffer->length;
}

inline void buffer_add(struct buffer *buffer, struct slice bytes)
{
	slice_copy(buffer_reserve(buffer, bytes.length), bytes);
	buffer->length += bytes.length;
}

inline void buffer_add_byte(struct buffer *buffer, uint8_t byte)
{
	*buffer_reserve(buffer, 1) = (char)byte;
	buffer->length++;
}

inline void buffer_add_string(struct buffer *buffer, const char *string)
{
	buffer_add(buffer, slice_of(string));
}

/* Every delivered frame has several numbers, and printf() costs ten times as much. */
void buffer_add_decimal(struct buffer *buffer, uint64_t number)
{
	char digits[sizeof("18446744073709551615")];
	size_t first = sizeof(digits);

	do {
		digits[--first] = (char)('0' + number % 10);
		number /= 10;
	} while (number);
	buffer_add(buffer, (struct slice){digits + first, sizeof(digits) - first});
}

void buffer_add_hex(struct buffer *buffer, struct slice bytes)
{
	for (size_t i = 0; i < bytes.length; i++)
		buffer_printf(buffer, "%02x", (uint8_t)bytes.data[i]);
}

bool buffer_add_from_hex(struct buffer *buffer, struct slice hex)
{
	for (; hex.length >= 2; hex = slice_skip(hex, 2)) {
		if (!isxdigit((uint8_t)hex.data[0]) || !isxdigit((uint8_t)hex.data[1]))
			return false;
		buffer_add_byte(buffer,
				(uint8_t)strtoul((char[]){hex.data[0], hex.data[1], 0}, NULL, 16));
	}
	return !hex.length;
}

/* Most texts fit the spare capacity, and so are formatted only once. */
void buffer_vprintf(struct buffer *buffer, const char *format, va_list arguments)
{
	for (size_t length = 0;;) {
		char *room = buffer_reserve(buffer, length + 1);
		size_t room_bytes = buffer->capacity - buffer->length;
		va_list copy;

		va_copy(copy, arguments);
		length = (size_t)vsnprintf(room, room_bytes, format, copy);
		va_end(copy);
		if (length < room_bytes) {
			buffer->length += length;
			return;
		}
	}
}

void buffer_printf(struct buffer *buffer, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	buffer_vprintf(buffer, format, arguments);
	va_end(arguments);
}

void buffer_drop_front(struct buffer *buffer, size_t bytes)
{
	assert(bytes <= buffer->length);
	buffer->length -= bytes;
	if (bytes && buffer->length)
		memmove(buffer->data, buffer->data + bytes, buffer->length);
}

struct slice buffer_slice(const struct buffer *buffer)
{
	return (struct slice){buffer->data, buffer->length};
}

char *buffer_string(struct buffer *buffer)
{
	*buffer_reserve(buffer, 1) = '\0';
	return buffer->data;
}

void buffer_set_big_endian(struct buffer *buffer, size_t offset, uint64_t number, size_t width)
{
	for (size_t i = width; i-- > 0; number >>= 8)
		buffer->data[offset + i] = (char)(number & 0xff);
}

void buffer_add_big_endian(struct buffer *buffer, uint64_t number, size_t width)
{
	char *room = buffer_reserve(buffer, width);

	buffer_set_big_endian(buffer, (size_t)(room - buffer->data), number, width);
	buffer->length += width;
}

void buffer_shrink(struct buffer *buffer, size_t spare_bytes)
{
	size_t wanted_bytes = buffer->length + spare_bytes;

	if (buffer->capacity / 4 <= MAX(wanted_bytes, FIRST_CAPACITY))
		return;
	buffer->capacity = wanted_bytes;
	buffer->data = memory_resize(buffer->data, wanted_bytes, 1);
}
