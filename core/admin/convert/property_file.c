#include "admin/convert/property_file.h"

#include <string.h>

#include "base/text.h"
#include "format/charset.h"

static bool is_blank(char byte)
{
	return byte == ' ' || byte == '\t' || byte == '\f';
}

static struct slice skip_blanks(struct slice text)
{
	while (text.length && is_blank(*text.data))
		text = slice_skip(text, 1);
	return text;
}

static bool is_continued(struct slice line)
{
	size_t backslashes = 0;

	while (backslashes < line.length && line.data[line.length - 1 - backslashes] == '\\')
		backslashes++;
	return backslashes % 2;
}

/* Takes the next property off `rest`, joining the lines that end in a backslash. */
static bool next_property(struct slice *rest, struct buffer *joined)
{
	joined->length = 0;
	for (struct slice line; text_next_line(rest, &line);) {
		line = skip_blanks(line);
		if (!joined->length && (!line.length || *line.data == '#' || *line.data == '!'))
			continue;
		buffer_add(joined, line);
		if (!is_continued(line))
			return true;
		joined->length--;
	}
	return joined->length;
}

/* Takes a UTF-16 code unit that is written as \uXXXX. */
static bool take_code_unit(struct slice *text, uint32_t *unit)
{
	struct slice digits = *text;
	struct buffer bytes = {0};
	bool taken = slice_take_prefix(&digits, "\\u") && digits.length >= 4 &&
		     buffer_add_from_hex(&bytes, slice_prefix(digits, 4));

	if (taken) {
		*unit = (uint32_t)(uint8_t)bytes.data[0] << 8 | (uint8_t)bytes.data[1];
		*text = slice_skip(digits, 4);
	}
	buffer_free(&bytes);
	return taken;
}

/* Moves one byte or escape from `text`, which is not empty, to `out`. */
static void unescape_next(struct slice *text, struct buffer *out)
{
	static const char letters[] = "tnrf";
	uint32_t unit;
	uint32_t low;

	if (take_code_unit(text, &unit)) {
		if (unit >> 10 == 0xD800 >> 10 && take_code_unit(text, &low))
			unit = 0x10000 + ((unit & 0x3FF) << 10) + (low & 0x3FF);
		text_add_character(out, unit);
		return;
	}
	bool is_escaped = text->length > 1 && slice_take_prefix(text, "\\");
	const char *letter = is_escaped ? strchr(letters, *text->data) : NULL;

	buffer_add_byte(out, (uint8_t)(letter ? "\t\n\r\f"[letter - letters] : *text->data));
	*text = slice_skip(*text, 1);
}

static void add_property(struct slice line, json_t *values)
{
	struct buffer key = {0};
	struct buffer value = {0};

	while (line.length && !is_blank(*line.data) && *line.data != '=' && *line.data != ':')
		unescape_next(&line, &key);
	line = skip_blanks(line);
	if (slice_take_prefix(&line, "=") || slice_take_prefix(&line, ":"))
		line = skip_blanks(line);
	while (line.length)
		unescape_next(&line, &value);
	json_object_set_new(values, buffer_string(&key), json_string(buffer_string(&value)));
	buffer_free(&key);
	buffer_free(&value);
}

void property_file_read(struct slice bytes, json_t *values)
{
	const char *marked = charset_of_mark(bytes);
	struct buffer text = {0};
	struct buffer line = {0};

	if (!charset_decode(&text, slice_of(marked ? marked : "UTF-8"), bytes, false)) {
		text.length = 0;
		charset_decode(&text, SLICE("ISO-8859-1"), bytes, false);
	}
	for (struct slice rest = text_skip_bom(buffer_slice(&text)); next_property(&rest, &line);)
		add_property(buffer_slice(&line), values);
	buffer_free(&text);
	buffer_free(&line);
}
