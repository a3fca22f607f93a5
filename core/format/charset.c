#include "format/charset.h"

#include <errno.h>
#include <iconv.h>
#include <stdlib.h>

#include "base/memory.h"
#include "base/text.h"

enum {
	MOST_GROWTH = 4,  /* the worst case is ASCII to UTF-32 */
	SHIFT_BYTES = 16, /* for a byte order mark, and the return to the initial shift state */
};

/*
 * Returns iconv's name for a character set, for the caller to free. Shift_JIS is read as browsers
 * read it: with the additions of Windows, and with a backslash where the standard has a yen sign.
 */
static char *iconv_name(struct slice charset)
{
	static const struct {
		const char *label;
		const char *name;
	} aliases[] = {
		{"Shift_JIS", "CP932"}, {"Shift-JIS", "CP932"}, {"SJIS", "CP932"},
		{"x-sjis", "CP932"},    {"MS_Kanji", "CP932"},  {"Latin-1", "ISO-8859-1"},
	};

	for (size_t i = 0; i < COUNT_OF(aliases); i++)
		if (slice_is_any_case(charset, aliases[i].label))
			return slice_to_string(slice_of(aliases[i].name));
	return slice_to_string(charset);
}

/* Returns 0, ENOENT for an unknown set, or iconv's error. `rest` keeps what was not converted. */
static int convert(struct buffer *out, const char *to, const char *from, struct slice *rest)
{
	iconv_t converter = iconv_open(to, from);

	if ((intptr_t)converter == -1)
		return ENOENT;
	size_t room = MOST_GROWTH * rest->length + SHIFT_BYTES;
	char *end = buffer_reserve(out, room);
	char *next = (char *)rest->data;
	int error = iconv(converter, &next, &rest->length, &end, &room) == (size_t)-1 ? errno : 0;

	iconv(converter, NULL, NULL, &end, &room);
	iconv_close(converter);
	rest->data = next;
	out->length = (size_t)(end - out->data);
	return error;
}

bool charset_decode(struct buffer *out, struct slice charset, struct slice bytes, bool is_cut)
{
	char *name = iconv_name(charset);
	int error = convert(out, "UTF-8", name, &bytes);

	free(name);
	return !error || (is_cut && error == EINVAL);
}

bool charset_encode(struct buffer *out, struct slice charset, struct slice text,
		    struct status *status)
{
	char *name = iconv_name(charset);
	int error = convert(out, name, "UTF-8", &text);
	uint32_t code_point = 0;

	free(name);
	if (!error)
		return true;
	if (error == ENOENT)
		return status_fail(status, STATUS_INVALID,
				   "The character set \"%.*s\" is not known; name another in the "
				   "content type, or give the body as bytes.",
				   SLICE_ARGS(text_excerpt(charset)));
	struct slice character = slice_prefix(text, text_character(text, &code_point));

	return status_fail(status, STATUS_INVALID,
			   "%.*s has no character \"%.*s\" (U+%04X); replace it, or name another "
			   "character set in the content type.",
			   SLICE_ARGS(text_excerpt(charset)), SLICE_ARGS(character), code_point);
}

const char *charset_of_mark(struct slice bytes)
{
	if (slice_take_prefix(&bytes, "\xFF\xFE") || slice_take_prefix(&bytes, "\xFE\xFF"))
		return "UTF-16";
	return slice_take_prefix(&bytes, "\xEF\xBB\xBF") ? "UTF-8" : NULL;
}
