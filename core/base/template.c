#include "base/template.h"

#include <assert.h>
#include <stdio.h>
#include <string.h>

#include "base/fields.h"

enum {
	FORMAT_BYTES = 512 /* arguments beyond this much of a format get no span */
};

/* The output length of the format's first `length` bytes, which must not split a conversion. */
__attribute__((format(printf, 1, 0))) static size_t measure(const char *format, size_t length,
							    va_list arguments)
{
	char start[FORMAT_BYTES];
	va_list copy;

	*slice_copy(start, (struct slice){format, length}) = '\0';
	va_copy(copy, arguments);
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wformat-nonliteral"
	int measured = vsnprintf(NULL, 0, start, copy);
#pragma GCC diagnostic pop
	va_end(copy);
	return (size_t)MAX(measured, 0);
}

void template_format(char *sentence, size_t size, struct argument_spans *spans, const char *format,
		     va_list arguments)
{
	size_t written = 0;

	assert(size && size <= UINT16_MAX);
	spans->count = 0;
	for (size_t at = 0; format[at]; at++) {
		if (format[at] != '%' || format[++at] == '%') {
			written++;
			continue;
		}
		at += strcspn(format + at, "cdfgsuxX");
		if (!format[at] || at + 1 >= FORMAT_BYTES || written >= size)
			break;

		size_t end = measure(format, at + 1, arguments);

		template_add_span(spans, written, MIN(end, size - 1));
		written = end;
	}
	vsnprintf(sentence, size, format, arguments);
}

void template_add_span(struct argument_spans *spans, size_t start, size_t end)
{
	if (spans->count < TEMPLATE_ARGUMENTS)
		spans->items[spans->count++] =
			(struct argument_span){.start = (uint16_t)start, .end = (uint16_t)end};
}

void template_add_text(struct buffer *out, struct slice sentence,
		       const struct argument_spans *spans)
{
	size_t done = 0;

	for (size_t i = 0; i < spans->count; i++) {
		buffer_add(out, slice_skip(slice_prefix(sentence, spans->items[i].start), done));
		buffer_printf(out, "{%zu}", i + 1);
		done = spans->items[i].end;
	}
	buffer_add(out, slice_skip(sentence, done));
}

struct slice template_argument(struct slice sentence, const struct argument_spans *spans,
			       size_t index)
{
	return slice_skip(slice_prefix(sentence, spans->items[index].end),
			  spans->items[index].start);
}

void template_encode_spans(struct buffer *out, const struct argument_spans *spans)
{
	fields_add_varint(out, spans->count);
	for (size_t i = 0; i < spans->count; i++) {
		fields_add_varint(out, spans->items[i].start);
		fields_add_varint(out, spans->items[i].end);
	}
}

bool template_decode_spans(struct slice bytes, struct slice sentence, struct argument_spans *spans)
{
	struct reader reader = reader_of(bytes);
	uint64_t count = reader_varint(&reader);
	uint64_t done = 0;

	spans->count = 0;
	if (count > TEMPLATE_ARGUMENTS)
		return false;
	while (spans->count < count) {
		uint64_t start = reader_varint(&reader);
		uint64_t end = reader_varint(&reader);

		if (start < done || end < start || end > MIN(sentence.length, UINT16_MAX))
			return false;
		template_add_span(spans, start, end);
		done = end;
	}
	return !reader.failed;
}
