/*
 * Splits a formatted sentence into its template and its arguments, so that a client can word it in
 * another language. Any thread.
 *
 * The template is the format with {1}, {2} and so on in place of its conversions. It is not kept:
 * the sentence and the positions of the arguments in it give it back.
 */
#pragma once

#include "base/buffer.h"

enum {
	TEMPLATE_ARGUMENTS = 10 /* further ones count as a part of the template */
};

/* Where a sentence has its arguments, in bytes and in order. The zero value has none. */
struct argument_spans {
	uint16_t count;
	struct argument_span {
		uint16_t start;
		uint16_t end;
	} items[TEMPLATE_ARGUMENTS];
};

/* As vsnprintf(), and notes the arguments. `size` must be from 1 to UINT16_MAX. */
void template_format(char *sentence, size_t size, struct argument_spans *spans, const char *format,
		     va_list arguments) __attribute__((format(printf, 4, 0)));

/* Notes a further argument, which must lie behind the others. */
void template_add_span(struct argument_spans *spans, size_t start, size_t end);

void template_add_text(struct buffer *out, struct slice sentence,
		       const struct argument_spans *spans);

/* `index` counts from 0. */
struct slice template_argument(struct slice sentence, const struct argument_spans *spans,
			       size_t index);

/* The stored form, which is never empty. */
void template_encode_spans(struct buffer *out, const struct argument_spans *spans);

/* False unless the bytes are spans that fit the sentence. */
bool template_decode_spans(struct slice bytes, struct slice sentence, struct argument_spans *spans);
