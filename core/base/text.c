#include "base/text.h"

#include <float.h>
#include <stdio.h>

enum {
	EXCERPT_BYTES = 80
};

static bool is_continuation(char byte)
{
	return ((uint8_t)byte & 0xc0) == 0x80;
}

size_t text_character(struct slice text, uint32_t *code_point)
{
	static const uint32_t lowest_of_length[] = {[2] = 0x80, [3] = 0x800, [4] = 0x10000};

	if (!text.length)
		return 0;
	uint8_t lead = (uint8_t)text.data[0];

	if (lead < 0x80) {
		*code_point = lead;
		return 1;
	}
	size_t length = lead >= 0xf0 ? 4 : lead >= 0xe0 ? 3 : 2;
	uint32_t point = lead & (0x7fU >> length);

	if (lead < 0xc0 || lead > 0xf4 || length > text.length)
		return 0;
	for (size_t i = 1; i < length; i++) {
		if (!is_continuation(text.data[i]))
			return 0;
		point = point << 6 | ((uint8_t)text.data[i] & 0x3f);
	}
	if (point < lowest_of_length[length] || point > 0x10ffff ||
	    (point >= 0xd800 && point <= 0xdfff))
		return 0;
	*code_point = point;
	return length;
}

void text_add_character(struct buffer *out, uint32_t code_point)
{
	static const uint8_t leads[] = {0x00, 0xc0, 0xe0, 0xf0};

	if (code_point > 0x10ffff || (code_point >= 0xd800 && code_point <= 0xdfff))
		code_point = 0xfffd;

	int continuations = (code_point >= 0x80) + (code_point >= 0x800) + (code_point >= 0x10000);

	buffer_add_byte(out, (uint8_t)(leads[continuations] | code_point >> 6 * continuations));
	while (continuations--)
		buffer_add_byte(out, (uint8_t)(0x80 | (code_point >> 6 * continuations & 0x3f)));
}

bool text_is_utf8(struct slice text)
{
	size_t ascii = 0;
	uint32_t point;

	while (ascii < text.length && (uint8_t)text.data[ascii] < 0x80)
		ascii++;
	text = slice_skip(text, ascii);
	for (size_t length; text.length && (length = text_character(text, &point));)
		text = slice_skip(text, length);
	return !text.length;
}

bool text_is_control(uint32_t code_point)
{
	return code_point < 0x20 || (code_point >= 0x7f && code_point <= 0x9f);
}

size_t text_count_characters(struct slice text)
{
	size_t count = 0;

	for (size_t i = 0; i < text.length; i++)
		count += !is_continuation(text.data[i]);
	return count;
}

struct slice text_prefix(struct slice text, size_t at_most)
{
	if (text.length <= at_most)
		return text;
	for (int step = 0; step < 3 && at_most && is_continuation(text.data[at_most]); step++)
		at_most--;
	return slice_prefix(text, at_most);
}

struct slice text_excerpt(struct slice text)
{
	return text_prefix(text, EXCERPT_BYTES);
}

struct slice text_skip_bom(struct slice text)
{
	slice_take_prefix(&text, "\xef\xbb\xbf");
	return text;
}

static bool reorders_display(uint32_t code_point)
{
	return (code_point >= 0x2028 && code_point <= 0x202e) ||
	       (code_point >= 0x2066 && code_point <= 0x2069);
}

void text_add_printable(struct buffer *out, struct slice text)
{
	while (text.length) {
		uint32_t point = 0;
		size_t length = text_character(text, &point);

		if (point == '\n')
			buffer_add_string(out, "\\n");
		else if (length <= 1 && text_is_control(point))
			buffer_printf(out, "\\x%02x", (uint8_t)text.data[0]);
		else if (text_is_control(point) || reorders_display(point))
			buffer_printf(out, "\\u%04x", point);
		else
			buffer_add(out, slice_prefix(text, length));
		text = slice_skip(text, MAX(length, 1));
	}
}

void text_add_repaired(struct buffer *out, struct slice text)
{
	while (text.length) {
		uint32_t point;
		size_t length = text_character(text, &point);

		buffer_add(out, length ? slice_prefix(text, length) : SLICE("\xef\xbf\xbd"));
		text = slice_skip(text, MAX(length, 1));
	}
}

void text_add_json(struct buffer *out, struct slice text)
{
	buffer_add_byte(out, '"');
	while (text.length) {
		uint32_t point = 0xfffd;
		size_t length = text_character(text, &point);

		if (point == '"' || point == '\\')
			buffer_add_byte(out, '\\');
		if (!length || point < ' ')
			buffer_printf(out, "\\u%04x", point);
		else
			buffer_add(out, slice_prefix(text, length));
		text = slice_skip(text, MAX(length, 1));
	}
	buffer_add_byte(out, '"');
}

void text_add_real(struct buffer *out, double number, bool single_precision)
{
	char digits[40];

	for (int precision = single_precision ? FLT_DIG : DBL_DIG; precision <= DBL_DECIMAL_DIG;
	     precision++) {
		snprintf(digits, sizeof(digits), "%.*g", precision, number);
		if (single_precision ? strtof(digits, NULL) == (float)number
				     : strtod(digits, NULL) == number)
			break;
	}
	buffer_add_string(out, digits);
}

bool text_next_line(struct slice *rest, struct slice *line)
{
	size_t length = 0;

	if (!rest->length)
		return false;
	while (length < rest->length && rest->data[length] != '\n' && rest->data[length] != '\r')
		length++;
	*line = slice_prefix(*rest, length);
	*rest = slice_skip(*rest, length);
	if (!slice_take_prefix(rest, "\r\n"))
		*rest = slice_skip(*rest, 1);
	return true;
}
