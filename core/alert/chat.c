#include "alert/chat.h"

#include "alert/notification.h"
#include "base/text.h"

enum {
	CHAT_INCIDENTS = 10,
	/* Of the incidents' lines and links together. Teams refuses a message of about 28 KB. */
	CHAT_TEXT_BYTES = 8 * KIB,
	/* Slack refuses a text of more than 3,000 characters. */
	SLACK_TEXT_BYTES = 2900,
};

#define LINK_TITLE "Open in the console"

/* How one service writes a paragraph, and the link below it. */
struct chat_style {
	json_t *(*text)(struct slice text);
	json_t *(*link)(struct slice url);
};

static void add_paragraph(json_t *blocks, const struct chat_style *style, struct slice text,
			  struct slice link)
{
	json_array_append_new(blocks, style->text(text));
	if (link.length)
		json_array_append_new(blocks, style->link(link));
}

static json_t *blocks_json(const json_t *notification, const struct chat_style *style)
{
	const json_t *items = json_object_get(notification, "incidents");
	json_t *blocks = json_array();
	struct buffer line = {0};
	size_t shown = 0;

	add_paragraph(blocks, style, notification_text(notification, "title"), SLICE(""));
	for (size_t bytes = 0;
	     shown < MIN(json_array_size(items), CHAT_INCIDENTS) && bytes < CHAT_TEXT_BYTES;
	     shown++, line.length = 0) {
		const json_t *item = json_array_get(items, shown);
		struct slice link = notification_text(item, "link");

		notification_add_line(&line, notification, item);
		add_paragraph(blocks, style, buffer_slice(&line), link);
		bytes += line.length + link.length;
	}
	notification_add_footer(&line, notification, shown);
	add_paragraph(blocks, style, buffer_slice(&line),
		      shown == 1 ? SLICE("") : notification_text(notification, "link"));
	buffer_free(&line);
	return blocks;
}

/* Slack reads these three characters as markup, such as <!channel>, and decodes their entities. */
static json_t *slack_escaped(struct slice text)
{
	struct buffer escaped = {0};

	while (text.length && escaped.length < SLACK_TEXT_BYTES) {
		uint32_t point = 0;
		size_t length = MAX(text_character(text, &point), 1);

		if (point == '&' || point == '<' || point == '>')
			buffer_add_string(&escaped, point == '&'   ? "&amp;"
						    : point == '<' ? "&lt;"
								   : "&gt;");
		else
			buffer_add(&escaped, slice_prefix(text, length));
		text = slice_skip(text, length);
	}

	json_t *json = json_string(buffer_string(&escaped));

	buffer_free(&escaped);
	return json;
}

static json_t *slack_text(struct slice text)
{
	return json_pack("{s:s, s:{s:s, s:o, s:b}}", "type", "section", "text", "type",
			 "plain_text", "text", slack_escaped(text), "emoji", false);
}

static json_t *slack_link(struct slice url)
{
	return json_pack("{s:s, s:[{s:s, s:o, s:b}]}", "type", "context", "elements", "type",
			 "mrkdwn", "text", json_sprintf("<%.*s|" LINK_TITLE ">", SLICE_ARGS(url)),
			 "verbatim", true);
}

json_t *chat_slack_message(const json_t *notification)
{
	static const struct chat_style style = {.text = slack_text, .link = slack_link};

	return json_pack("{s:o, s:b, s:b, s:o}", "text",
			 slack_escaped(notification_text(notification, "title")), "mrkdwn", false,
			 "unfurl_links", false, "blocks", blocks_json(notification, &style));
}

/* Unlike a TextBlock, a TextRun takes no Markdown. */
static json_t *teams_text(struct slice text)
{
	return json_pack("{s:s, s:[{s:s, s:s%}]}", "type", "RichTextBlock", "inlines", "type",
			 "TextRun", "text", text.data, text.length);
}

static json_t *teams_link(struct slice url)
{
	return json_pack("{s:s, s:[{s:s, s:s, s:s%}]}", "type", "ActionSet", "actions", "type",
			 "Action.OpenUrl", "title", LINK_TITLE, "url", url.data, url.length);
}

json_t *chat_teams_message(const json_t *notification)
{
	static const struct chat_style style = {.text = teams_text, .link = teams_link};
	json_t *body = blocks_json(notification, &style);
	json_t *title = json_array_get(json_object_get(json_array_get(body, 0), "inlines"), 0);

	json_object_set_new(title, "weight", json_string("Bolder"));
	return json_pack("{s:s, s:[{s:s, s:n, s:{s:s, s:s, s:s, s:o}}]}", "type", "message",
			 "attachments", "contentType", "application/vnd.microsoft.card.adaptive",
			 "contentUrl", "content", "$schema",
			 "http://adaptivecards.io/schemas/adaptive-card.json", "type",
			 "AdaptiveCard", "version", "1.2", "body", body);
}
