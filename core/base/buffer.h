/*
 * A byte buffer that grows at its end. One thread at a time. The zero buffer is empty.
 */
#pragma once

#include <stdarg.h>

#include "base/slice.h"

struct buffer {
	char *data;
	size_t length;
	size_t capacity;
};

void buffer_free(struct buffer *buffer);

/* Makes room for `bytes` more, and returns where they go. The caller adds to `length`. */
NEVER_NULL char *buffer_reserve(struct buffer *buffer, size_t bytes);

void buffer_add(struct buffer *buffer, struct slice bytes);
void buffer_add_byte(struct buffer *buffer, uint8_t byte);
void buffer_add_string(struct buffer *buffer, const char *string);
void buffer_add_decimal(struct buffer *buffer, uint64_t number);
void buffer_add_big_endian(struct buffer *buffer, uint64_t number, size_t width);
void buffer_add_hex(struct buffer *buffer, struct slice bytes);
bool buffer_add_from_hex(struct buffer *buffer, struct slice hex); /* false on bad hex */
PRINTF_LIKE(2) void buffer_printf(struct buffer *buffer, const char *format, ...);
void buffer_vprintf(struct buffer *buffer, const char *format, va_list arguments)
	__attribute__((format(printf, 2, 0)));

void buffer_drop_front(struct buffer *buffer, size_t bytes);

/* Gives back memory if the capacity is far more than the content and `spare_bytes` need. */
void buffer_shrink(struct buffer *buffer, size_t spare_bytes);

/* Overwrites a number that was added earlier, such as a length that is known only afterwards. */
void buffer_set_big_endian(struct buffer *buffer, size_t offset, uint64_t number, size_t width);

/* Views of the content, valid until the buffer next changes. The string ends with a NUL. */
struct slice buffer_slice(const struct buffer *buffer);
NEVER_NULL char *buffer_string(struct buffer *buffer);
