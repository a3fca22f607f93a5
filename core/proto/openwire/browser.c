/* JMS queue browsers. Loop thread. A page never exceeds the room in the consumer's prefetch. */
#include "base/limits.h"
#include "broker/api/browse_page.h"
#include "proto/openwire/client.h"

enum {
	PAGE_MESSAGES = 256
};

struct ow_browser {
	struct link link;
	struct ow_consumer *consumer;
	struct address address;
	struct buffer name;
	struct buffer selector;

	struct browse browse;
	struct scan_point next;
	bool reading;
	bool ended;

	/* Browsed messages are tagged from 1, which is below every delivery tag of the broker. */
	int64_t sent;
	int64_t seen;
	int64_t window;
};

static void on_item(struct browse *browse, const struct envelope *envelope)
{
	struct ow_browser *browser = CONTAINER_OF(browse, struct ow_browser, browse);

	if (envelope->message)
		ow_deliver(browser->consumer, envelope,
			   (struct delivery_info){.tag = (uint64_t)++browser->sent});
}

static void end(struct ow_browser *browser)
{
	browser->ended = true;
	ow_exhausted(browser->consumer);
}

static void on_page(struct browse *browse, const struct scan_point *next)
{
	struct ow_browser *browser = CONTAINER_OF(browse, struct ow_browser, browse);
	struct transport *transport = browser->consumer->client->transport;

	browser->reading = false;
	if (!next) {
		end(browser);
		return;
	}
	browser->next = *next;
	transport->wake(transport);
}

static bool start_page(struct ow_browser *browser, struct status *status)
{
	browser->browse = (struct browse){
		.from = browser->next,
		.limit = (size_t)MIN(browser->window - (browser->sent - browser->seen),
				     PAGE_MESSAGES),
		.last_position = browser->browse.last_position,
		.item = on_item,
		.done = on_page,
	};
	browser->reading = browser->consumer->client->ops->browse(
		browser->consumer->client->session, browser->address,
		buffer_slice(&browser->selector), &browser->browse, status);
	return browser->reading;
}

bool ow_open_browser(struct ow_consumer *consumer, const struct ow_consumer_info *info,
		     struct status *status)
{
	struct ow_browser *browser = NEW(struct ow_browser);
	struct buffer scratch = {0};

	browser->consumer = consumer;
	browser->address = ow_read_address(info->destination, &scratch);
	buffer_add(&browser->name, browser->address.name);
	buffer_add(&browser->selector, info->selector);
	browser->address.name = buffer_slice(&browser->name);
	browser->next = BROWSE_START;
	ow_browser_set_prefetch(browser, info->prefetch);
	buffer_free(&scratch);
	if (!start_page(browser, status)) {
		ow_browser_free(browser);
		return false;
	}
	consumer->browser = browser;
	list_append(&consumer->client->browsers, &browser->link);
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
		if (!browser->reading && !browser->ended &&
		    browser->sent - browser->seen <= browser->window / 2 &&
		    !start_page(browser, &refusal)) {
			/* Without an error, the client would assume the end of the queue. */
			ow_report(client, OW_ABOUT_DESTINATION, &refusal);
			end(browser);
		}
	}
}

void ow_browser_free(struct ow_browser *browser)
{
	if (!browser)
		return;
	browser->consumer->client->ops->cancel_browse(&browser->browse);
	link_remove(&browser->link);
	buffer_free(&browser->name);
	buffer_free(&browser->selector);
	free(browser);
}
