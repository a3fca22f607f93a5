/* JMS queue browsers. Loop thread. A page never exceeds the room in the consumer's prefetch. */
#include "base/limits.h"
#include "proto/browse_cursor.h"
#include "proto/openwire/client.h"

struct ow_browser {
	struct link link;
	struct ow_consumer *consumer;
	struct browse_cursor cursor;

	/* Browsed messages are tagged from 1, which is below every delivery tag of the broker. */
	int64_t sent;
	int64_t seen;
	int64_t window;
};

static void on_message(void *context, const struct envelope *envelope)
{
	struct ow_browser *browser = context;

	ow_deliver(browser->consumer, envelope,
		   (struct delivery_info){.tag = (uint64_t)++browser->sent});
}

static void on_page_done(void *context)
{
	struct ow_browser *browser = context;
	struct transport *transport = browser->consumer->client->transport;

	if (browser->cursor.state == BROWSE_CURSOR_ENDED)
		ow_exhausted(browser->consumer);
	else
		transport->wake(transport);
}

static bool read_page(struct ow_browser *browser, struct status *status)
{
	int64_t room = browser->window - (browser->sent - browser->seen);

	return browse_cursor_read_page(&browser->cursor, (size_t)room, status);
}

bool ow_open_browser(struct ow_consumer *consumer, const struct ow_consumer_info *info,
		     struct status *status)
{
	static const struct browse_cursor_events events = {.message = on_message,
							   .page_done = on_page_done};
	struct ow_browser *browser = NEW(struct ow_browser);
	struct ow_client *client = consumer->client;
	struct buffer name = {0};

	browser->consumer = consumer;
	browse_cursor_init(&browser->cursor,
			   &(struct browse_cursor_spec){
				   .ops = client->ops,
				   .session = client->session,
				   .address = ow_read_address(info->destination, &name),
				   .selector = info->selector,
				   .events = &events,
				   .context = browser,
			   });
	buffer_free(&name);
	ow_browser_set_prefetch(browser, info->prefetch);
	if (!read_page(browser, status)) {
		ow_browser_free(browser);
		return false;
	}
	consumer->browser = browser;
	list_append(&client->browsers, &browser->link);
	return true;
}

void ow_browser_seen(struct ow_browser *browser, int64_t tag)
{
	browser->seen = MAX(browser->seen, MIN(tag, browser->sent));
}

/* A client without prefetch pulls, but sending one message ahead satisfies its pull too. */
void ow_browser_set_prefetch(struct ow_browser *browser, int32_t prefetch)
{
	browser->window = MAX(prefetch, 1);
}

void ow_continue_browsers(struct ow_client *client)
{
	struct status refusal;

	list_each(browser, &client->browsers, struct ow_browser, link) {
		if (client->phase != OW_OPEN || client->backed_up)
			return;
		if (browser->cursor.state == BROWSE_CURSOR_IDLE &&
		    browser->sent - browser->seen <= browser->window / 2 &&
		    !read_page(browser, &refusal)) {
			/* Without an error, the client would assume the end of the queue. */
			ow_send_connection_error(client, OW_OP_DESTINATION, &refusal);
			ow_exhausted(browser->consumer);
		}
	}
}

void ow_browser_free(struct ow_browser *browser)
{
	if (!browser)
		return;
	browse_cursor_free(&browser->cursor);
	link_remove(&browser->link);
	free(browser);
}
