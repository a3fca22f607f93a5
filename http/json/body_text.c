#include "http/json/body_text.h"

#include <ctype.h>

#include "base/text.h"
#include "format/charset.h"
#include "http/json/output.h"

#define BIG_ENDIAN_MARK "\xfe\xff"
#define LITTLE_ENDIAN_MARK "\xff\xfe"

enum {
	XML_DECLARATION_BYTES = 100
};

struct body_encoding {
	struct slice charset; /* empty for UTF-8 */
	struct slice mark;    /* the byte order mark that comes before the text, if any */
};

/*
 * Reads a character set's name from a value such as ` "Shift_JIS"`. A slash ends the name, so that
 * it cannot pass options to iconv.
 */
static struct slice read_name(struct slice value)
{
	size_t length = 0;

	value = slice_trim(value);
	if (!slice_take_prefix(&value, "\""))
		slice_take_prefix(&value, "'");
	while (length < value.length && (isalnum((unsigned char)value.data[length]) ||
					 slice_has(SLICE("-_.:"), value.data[length])))
		length++;
	return slice_prefix(value, length);
}

static struct slice find_parameter(struct slice list, char separator, const char *wanted)
{
	struct slice name;
	struct slice value;

	for (struct slice part; list.length && slice_next_part(&list, separator, &part);)
		if (slice_cut(part, '=', &name, &value) &&
		    slice_is_any_case(slice_trim(name), wanted))
			return read_name(value);
	return (struct slice){0};
}

static struct slice xml_charset(struct slice body)
{
	struct slice start = slice_prefix(body, XML_DECLARATION_BYTES);
	struct slice declaration;
	struct slice rest;

	return slice_take_prefix(&start, "<?xml") && slice_cut(start, '>', &declaration, &rest)
		       ? find_parameter(declaration, ' ', "encoding")
		       : (struct slice){0};
}

/* Without a mark, UTF-16 is little-endian, as browsers read it and Windows writes it. */
static struct body_encoding declared_encoding(struct slice labelled, struct slice body,
					      struct slice xml)
{
	struct slice mark = slice_prefix(body, 2);
	struct slice charset = labelled.length ? labelled : xml_charset(xml);
	bool follows_mark =
		!labelled.length || slice_is_any_case(slice_prefix(labelled, 6), "UTF-16");

	if (follows_mark && slice_is(mark, BIG_ENDIAN_MARK))
		return (struct body_encoding){SLICE("UTF-16BE"), .mark = mark};
	if (follows_mark && slice_is(mark, LITTLE_ENDIAN_MARK))
		return (struct body_encoding){SLICE("UTF-16LE"), .mark = mark};
	if (slice_is_any_case(labelled, "UTF-16") && body.length)
		return (struct body_encoding){.charset = SLICE("UTF-16LE")};
	if (slice_is_any_case(charset, "UTF-8"))
		return (struct body_encoding){0};
	/* A declaration that could be read as ASCII is not in UTF-16, whatever it says. */
	if (!labelled.length && slice_is_any_case(slice_prefix(charset, 6), "UTF-16"))
		return (struct body_encoding){0};
	return (struct body_encoding){.charset = charset};
}

/* `xml` is where to look for an XML declaration: the body, or the text that will replace it. */
static struct body_encoding encoding_of(const struct headers *headers, struct slice body,
					struct slice xml)
{
	struct slice labelled = find_parameter(headers->content_type, ';', "charset");
	struct body_encoding encoding = declared_encoding(labelled, body, xml);

	/*
	 * A JMS string is stored as UTF-8 whatever it declares, so a text body that is valid UTF-8
	 * follows only a content type, and only if it has nothing but ASCII to contradict that.
	 */
	if (encoding.charset.length && headers->body_type == BODY_TEXT && text_is_utf8(body) &&
	    (!labelled.length || text_count_characters(body) < body.length))
		return (struct body_encoding){0};
	return encoding;
}

void body_text_to_json(json_t *object, const struct message *message, size_t max_body_bytes)
{
	if (!message || message->headers.body_type > BODY_TEXT)
		return;
	struct body_encoding encoding =
		encoding_of(&message->headers, message->body, message->body);
	struct slice shown = slice_prefix(message->body, max_body_bytes);
	struct buffer text = {0};

	if (!encoding.charset.length)
		return;
	output_set(object, "charset", output_text(encoding.charset));
	if (charset_decode(&text, encoding.charset, slice_skip(shown, encoding.mark.length),
			   shown.length < message->body.length))
		output_set(object, "body_text", output_text(buffer_slice(&text)));
	buffer_free(&text);
}

bool body_text_encode(struct buffer *out, struct headers *headers, struct slice old,
		      struct slice text, struct status *status)
{
	struct body_encoding encoding = encoding_of(headers, old, text);

	if (!encoding.charset.length) {
		buffer_add(out, text);
		return true;
	}
	buffer_add(out, encoding.mark);
	if (!charset_encode(out, encoding.charset, text, status))
		return false;
	if (text_is_utf8(old) && !text_is_utf8(buffer_slice(out)))
		headers->body_type = BODY_BYTES;
	return true;
}
