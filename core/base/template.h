/*
 * Splits a formatted sentence into its template and its arguments, so that a client can translate
 * it. Any thread.
 *
 * The template is the format with {1}, {2} and so on in place of its conversions. It is not stored,
 * since it can be rebuilt from the sentence and the spans of the arguments.
 */
#pragma once

#include "base/buffer.h"

enum {
	TEMPLATE_ARGUMENTS = 10 /* further arguments become part of the template */
};

/* The byte ranges of a sentence's arguments, in order. The zero value has none. */
struct argument_spans {
	uint16_t count;
	struct argument_span {
		uint16_t start;
		uint16_t end;
	} items[TEMPLATE_ARGUMENTS];
};

/* Formats as vsnprintf() does, and fills in `spans`. `size` must be from 1 to UINT16_MAX. */
void template_format(char *sentence, size_t size, struct argument_spans *spans, const char *format,
		     va_list arguments) __attribute__((format(printf, 4, 0)));

/* Appends the span of an argument, which must lie after all the others. */
void template_add_span(struct argument_spans *spans, size_t start, size_t end);

/* Adds the sentence's template to `out`. */
void template_add_text(struct buffer *out, struct slice sentence,
		       const struct argument_spans *spans);

/* Returns the text of one argument. `index` counts from 0. */
struct slice template_argument(struct slice sentence, const struct argument_spans *spans,
			       size_t index);

/* Adds the stored form of the spans, which is never empty. */
void template_encode_spans(struct buffer *out, const struct argument_spans *spans);

/* False unless the bytes are spans that fit the sentence. */
bool template_decode_spans(struct slice bytes, struct slice sentence, struct argument_spans *spans);
