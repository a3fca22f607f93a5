#include "alert/mail.h"

#include <ctype.h>
#include <time.h>

#include "alert/notification.h"
#include "base/text.h"
#include "format/base64.h"
#include "format/keywords.h"

enum {
	/* RFC 2045 and RFC 2047 allow lines of 76 characters. */
	LINE_CHARACTERS = 76,
	ENCODED_WORD_BYTES = 39,
	PLAIN_SUBJECT_BYTES = 200,
};

static bool has_only(struct slice text, struct slice punctuation)
{
	for (size_t i = 0; i < text.length; i++)
		if (!isalnum((uint8_t)text.data[i]) && !slice_has(punctuation, text.data[i]))
			return false;
	return text.length;
}

bool mail_address_is_valid(struct slice address)
{
	struct slice mailbox;
	struct slice domain;

	return address.length <= LIMIT_NAME_BYTES && slice_cut(address, '@', &mailbox, &domain) &&
	       has_only(mailbox, SLICE(".!#$%&'*+-/=?^_`{|}~")) && has_only(domain, SLICE(".-_"));
}

/* A subject that looks like an encoded word is encoded too, so that it reads as it was written. */
static void add_subject(struct buffer *out, struct slice subject)
{
	if (subject.length <= PLAIN_SUBJECT_BYTES && has_only(subject, SLICE(" \"'[]().,:/_-"))) {
		buffer_printf(out, "Subject: %.*s\r\n", SLICE_ARGS(subject));
		return;
	}
	buffer_add_string(out, "Subject:");
	while (subject.length) {
		struct slice part = text_prefix(subject, ENCODED_WORD_BYTES);

		buffer_add_string(out, " =?UTF-8?B?");
		base64_encode(out, part);
		buffer_add_string(out, "?=\r\n");
		subject = slice_skip(subject, part.length);
	}
}

static void add_date(struct buffer *out, struct slice timestamp)
{
	char text[sizeof("Thu, 31 Dec 2026 23:59:59 +0000")];
	int64_t ms = 0;
	struct tm parts;

	timestamp_parse(timestamp, &ms);
	gmtime_r(&(time_t){ms / 1000}, &parts);
	strftime(text, sizeof(text), "%a, %d %b %Y %H:%M:%S +0000", &parts);
	buffer_printf(out, "Date: %s\r\n", text);
}

static void add_headers(struct buffer *out, const json_t *notification, const char *from,
			const char *to)
{
	struct slice recipients = slice_of(to);
	struct buffer subject = {0};
	const char *lead = "To:";

	add_date(out, notification_text(notification, "timestamp"));
	buffer_printf(out, "From: Penstock <%s>\r\n", from);
	for (struct slice address; keywords_next(&recipients, &address); lead = ",\r\n")
		buffer_printf(out, "%s %.*s", lead, SLICE_ARGS(address));
	buffer_printf(out, "\r\nMessage-ID: <%.*s%s>\r\n",
		      SLICE_ARGS(notification_text(notification, "id")), strchr(from, '@'));
	buffer_printf(&subject, "[Penstock] %.*s",
		      SLICE_ARGS(notification_text(notification, "title")));
	add_subject(out, buffer_slice(&subject));
	buffer_add_string(out, "Auto-Submitted: auto-generated\r\n"
			       "MIME-Version: 1.0\r\n"
			       "Content-Type: text/plain; charset=utf-8\r\n"
			       "Content-Transfer-Encoding: quoted-printable\r\n\r\n");
	buffer_free(&subject);
}

/* Appends one line as quoted-printable. libcurl doubles a dot that starts a line. */
static void add_line(struct buffer *out, struct slice line)
{
	size_t line_start = out->length;

	for (size_t i = 0; i < line.length; i++) {
		uint8_t byte = (uint8_t)line.data[i];

		if (out->length - line_start + sizeof("=XX") > LINE_CHARACTERS) {
			buffer_add_string(out, "=\r\n");
			line_start = out->length;
		}
		if ((isgraph(byte) && byte != '=') || (byte == ' ' && i + 1 < line.length))
			buffer_add_byte(out, byte);
		else
			buffer_printf(out, "=%02X", byte);
	}
	buffer_add_string(out, "\r\n");
}

static void add_paragraph(struct buffer *out, struct slice text, struct slice link)
{
	buffer_add_string(out, "\r\n");
	add_line(out, text);
	if (link.length)
		add_line(out, link);
}

void mail_compose(struct buffer *out, const json_t *notification, const char *from, const char *to)
{
	const json_t *items = json_object_get(notification, "incidents");
	struct buffer line = {0};

	add_headers(out, notification, from, to);
	add_line(out, notification_text(notification, "title"));
	for (size_t i = 0; i < json_array_size(items); i++, line.length = 0) {
		const json_t *item = json_array_get(items, i);

		notification_add_line(&line, notification, item);
		add_paragraph(out, buffer_slice(&line), notification_text(item, "link"));
	}
	notification_add_footer(&line, notification, json_array_size(items));
	add_paragraph(out, buffer_slice(&line), notification_text(notification, "link"));
	buffer_free(&line);
}
