#include "format/java_text.h"

#include <string.h>

#include "base/text.h"

enum {
	HIGH_HALF = 0xd800,
	LOW_HALF = 0xdc00,
	HALF_BITS = 10,
	HALF_BYTES = 3,
	FIRST_PAIRED = 0x10000,
};

static size_t plain_length(struct slice text)
{
	const uint64_t ones = UINT64_C(0x0101010101010101);
	size_t length = 0;

	/* Subtracting 1 from a NUL sets its high bit, so one test finds NUL and non-ASCII. */
	for (uint64_t word; length + sizeof(word) <= text.length; length += sizeof(word)) {
		memcpy(&word, text.data + length, sizeof(word));
		if ((word | (word - ones)) & ones << 7)
			break;
	}
	while (length < text.length && (signed char)text.data[length] > 0)
		length++;
	return length;
}

bool java_text_is_plain(struct slice text)
{
	return plain_length(text) == text.length;
}

/* Moves the leading plain ASCII of the text to `out`. False if no text is left. */
static bool pass_plain(struct buffer *out, struct slice *text)
{
	size_t length = plain_length(*text);

	buffer_add(out, slice_prefix(*text, length));
	*text = slice_skip(*text, length);
	return text->length;
}

/* The surrogate that the text starts with, or 0. */
static uint32_t half_at(struct slice text)
{
	const uint8_t *byte = (const uint8_t *)text.data;

	if (text.length < HALF_BYTES || byte[0] != 0xed || (byte[1] & 0xe0) != 0xa0 ||
	    (byte[2] & 0xc0) != 0x80)
		return 0;
	return 0xd000 | (byte[1] & 0x3fU) << 6 | (byte[2] & 0x3fU);
}

static void add_sequence(struct buffer *out, uint8_t lead, uint32_t point, unsigned continuations)
{
	buffer_add_byte(out, (uint8_t)(lead | point >> 6 * continuations));
	while (continuations--)
		buffer_add_byte(out, (uint8_t)(0x80 | (point >> 6 * continuations & 0x3f)));
}

void java_text_decode(struct buffer *out, struct slice java)
{
	while (pass_plain(out, &java)) {
		uint32_t high = half_at(java);
		uint32_t low = high ? half_at(slice_skip(java, HALF_BYTES)) : 0;

		if (high < LOW_HALF && low >= LOW_HALF) {
			add_sequence(out, 0xf0,
				     FIRST_PAIRED + ((high - HIGH_HALF) << HALF_BITS) + low -
					     LOW_HALF,
				     3);
			java = slice_skip(java, 2 * HALF_BYTES);
		} else if (slice_take_prefix(&java, "\xc0\x80")) {
			buffer_add_byte(out, '\0');
		} else {
			buffer_add_byte(out, (uint8_t)java.data[0]);
			java = slice_skip(java, 1);
		}
	}
}

bool java_text_encode(struct buffer *out, struct slice text)
{
	bool valid = true;

	while (pass_plain(out, &text)) {
		uint32_t point = half_at(text);
		size_t length = point ? HALF_BYTES : text_character(text, &point);

		if (!length) {
			add_sequence(out, 0xe0, 0xfffd, 2);
			valid = false;
		} else if (!point) {
			add_sequence(out, 0xc0, 0, 1);
		} else if (point >= FIRST_PAIRED) {
			point -= FIRST_PAIRED;
			add_sequence(out, 0xe0, HIGH_HALF + (point >> HALF_BITS), 2);
			add_sequence(out, 0xe0, LOW_HALF + point % (1U << HALF_BITS), 2);
		} else {
			buffer_add(out, slice_prefix(text, length));
		}
		text = slice_skip(text, MAX(length, 1));
	}
	return valid;
}

bool java_text_is_short(struct slice text)
{
	struct buffer encoded = {0};

	if (text.length <= JAVA_TEXT_ALWAYS_SHORT_BYTES)
		return true;
	java_text_encode(&encoded, slice_prefix(text, INT16_MAX + 1));

	bool is_short = text.length <= INT16_MAX && encoded.length <= INT16_MAX;

	buffer_free(&encoded);
	return is_short;
}

void java_text_add_short(struct buffer *out, struct slice text)
{
	size_t start = out->length + 2;

	buffer_add_big_endian(out, 0, 2);
	java_text_encode(out, text);

	size_t length = text_prefix(slice_skip(buffer_slice(out), start), INT16_MAX).length;

	out->length = start + length;
	buffer_set_big_endian(out, start - 2, length, 2);
}

static bool is_latin1(struct slice text)
{
	for (uint32_t point; text.length;) {
		size_t length = text_character(text, &point);

		if (!length || point > UINT8_MAX)
			return false;
		text = slice_skip(text, length);
	}
	return true;
}

/* Appends each character as one byte. The text must hold only Latin-1 characters. */
static void add_as_bytes(struct buffer *out, struct slice text)
{
	for (uint32_t point; text.length;) {
		text = slice_skip(text, text_character(text, &point));
		buffer_add_byte(out, (uint8_t)point);
	}
}

void java_text_decode_bytewise(struct buffer *out, struct slice java)
{
	struct buffer characters = {0};
	struct buffer bytes = {0};

	java_text_decode(&characters, java);
	if (is_latin1(buffer_slice(&characters)))
		add_as_bytes(&bytes, buffer_slice(&characters));

	bool is_wide = text_is_utf8(buffer_slice(&bytes)) && !is_latin1(buffer_slice(&bytes));

	buffer_add(out, buffer_slice(is_wide ? &bytes : &characters));
	buffer_free(&characters);
	buffer_free(&bytes);
}

void java_text_add_short_bytewise(struct buffer *out, struct slice text)
{
	size_t start = out->length + 2;

	if (is_latin1(text)) {
		java_text_add_short(out, text);
		return;
	}
	text = text_prefix(text, INT16_MAX);
	buffer_add_big_endian(out, 0, 2);
	while (pass_plain(out, &text)) {
		add_sequence(out, 0xc0, (uint8_t)text.data[0], 1);
		text = slice_skip(text, 1);
	}
	buffer_set_big_endian(out, start - 2, out->length - start, 2);
}
