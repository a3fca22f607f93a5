/*
 * Queue browsers: subscriptions with `browser:true`. Loop thread. A connection reads one page at a
 * time, and only while its socket keeps up.
 */
#include "broker/api/browse_page.h"
#include "proto/stomp/client.h"

enum {
	PAGE_MESSAGES = 256
};

struct stomp_browser {
	struct stomp_subscription *subscription;
	struct address address;
	struct buffer name;
	struct buffer selector;

	struct browse browse;
	struct scan_point next;
	bool reading;
	bool ended;
};

static void on_item(struct browse *browse, const struct envelope *envelope)
{
	struct stomp_browser *browser = CONTAINER_OF(browse, struct stomp_browser, browse);

	if (envelope->message)
		stomp_deliver(browser->subscription, envelope, (struct delivery_info){0});
}

static void send_end(const struct stomp_subscription *subscription)
{
	struct stomp_client *client = subscription->client;
	enum stomp_version version = client->parser.version;

	buffer_add_string(&client->out, "MESSAGE\n");
	stomp_add_header(&client->out, version, SLICE("destination"),
			 slice_of(subscription->destination));
	stomp_add_header(&client->out, version, SLICE("subscription"), slice_of(subscription->id));
	if (version == STOMP_1_2 && subscription->ack_mode != ACK_NONE)
		buffer_add_string(&client->out, "ack:" STOMP_BROWSED_ACK "\n");
	buffer_add_string(&client->out, "message-id:0\nbrowser:end\n\n");
	stomp_flush(client);
}

static void on_page(struct browse *browse, const struct scan_point *next)
{
	struct stomp_browser *browser = CONTAINER_OF(browse, struct stomp_browser, browse);
	struct transport *transport = browser->subscription->client->transport;

	browser->reading = false;
	browser->ended = !next;
	if (next)
		browser->next = *next;
	else
		send_end(browser->subscription);
	transport->wake(transport);
}

static bool start_page(struct stomp_browser *browser, struct status *status)
{
	struct stomp_client *client = browser->subscription->client;

	browser->browse = (struct browse){
		.from = browser->next,
		.limit = PAGE_MESSAGES,
		.last_position = browser->browse.last_position,
		.item = on_item,
		.done = on_page,
	};
	browser->reading =
		client->ops->browse(client->session, browser->address,
				    buffer_slice(&browser->selector), &browser->browse, status);
	return browser->reading;
}

bool stomp_open_browser(struct stomp_subscription *subscription, const struct consumer_spec *spec,
			struct status *status)
{
	struct stomp_browser *browser = NEW(struct stomp_browser);

	subscription->browser = browser;
	subscription->client->browser_count++;
	browser->subscription = subscription;
	buffer_add(&browser->name, spec->address.name);
	buffer_add(&browser->selector, spec->selector);
	browser->address = spec->address;
	browser->address.name = buffer_slice(&browser->name);
	browser->next = BROWSE_START;
	if (subscription->client->parser.version == STOMP_1_0)
		return status_fail(status, STATUS_UNSUPPORTED,
				   "A browser needs STOMP 1.1 or later; offer that in "
				   "accept-version.");
	if (subscription->client->browser_count > LIMIT_CONNECTION_CONSUMERS)
		return status_fail(status, STATUS_TOO_MANY_CONSUMERS,
				   "The connection has %d browsers, which is the limit; "
				   "unsubscribe those that have ended.",
				   LIMIT_CONNECTION_CONSUMERS);
	/* Only check access here. stomp_continue_browsers() reads the pages, one at a time. */
	if (!start_page(browser, status))
		return false;
	subscription->client->ops->cancel_browse(&browser->browse);
	browser->reading = false;
	return true;
}

void stomp_continue_browsers(struct stomp_client *client)
{
	struct stomp_browser *waiting = NULL;
	struct status refusal;

	if (!client->browser_count || client->phase != STOMP_OPEN || client->backed_up)
		return;
	list_each(subscription, &client->subscriptions, struct stomp_subscription, link) {
		struct stomp_browser *browser = subscription->browser;

		if (browser && browser->reading)
			return;
		if (browser && !browser->ended && !waiting)
			waiting = browser;
	}
	if (waiting && !start_page(waiting, &refusal))
		stomp_fail(client, &refusal, (struct slice){0});
}

void stomp_browser_free(struct stomp_browser *browser)
{
	if (!browser)
		return;
	browser->subscription->client->ops->cancel_browse(&browser->browse);
	browser->subscription->client->browser_count--;
	buffer_free(&browser->name);
	buffer_free(&browser->selector);
	free(browser);
}
