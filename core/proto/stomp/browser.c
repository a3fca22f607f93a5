/*
 * Queue browsers: subscriptions with `browser:true`. Loop thread. A connection reads one page at a
 * time, and only while its socket keeps up.
 */
#include "proto/browse_cursor.h"
#include "proto/stomp/client.h"

static void on_message(void *subscription, const struct envelope *envelope)
{
	stomp_deliver(subscription, envelope, (struct delivery_info){0});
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

static void on_page_done(void *context)
{
	struct stomp_subscription *subscription = context;
	struct transport *transport = subscription->client->transport;

	if (subscription->browser->state == BROWSE_CURSOR_ENDED)
		send_end(subscription);
	transport->wake(transport);
}

bool stomp_open_browser(struct stomp_subscription *subscription, const struct consumer_spec *spec,
			struct status *status)
{
	static const struct browse_cursor_events events = {.message = on_message,
							   .page_done = on_page_done};
	struct stomp_client *client = subscription->client;

	subscription->browser = NEW(struct browse_cursor);
	client->browser_count++;
	browse_cursor_init(subscription->browser, &(struct browse_cursor_spec){
							  .ops = client->ops,
							  .session = client->session,
							  .address = spec->address,
							  .selector = spec->selector,
							  .events = &events,
							  .context = subscription,
						  });
	if (client->parser.version == STOMP_1_0)
		return status_fail(status, STATUS_UNSUPPORTED,
				   "A browser needs STOMP 1.1 or later; offer that in "
				   "accept-version.");
	if (client->browser_count > LIMIT_CONNECTION_CONSUMERS)
		return status_fail(status, STATUS_TOO_MANY_CONSUMERS,
				   "The connection has %d browsers, which is the limit; "
				   "unsubscribe those that have ended.",
				   LIMIT_CONNECTION_CONSUMERS);
	/* Only check access here. stomp_continue_browsers() reads the pages, one at a time. */
	return browse_cursor_check(subscription->browser, status);
}

void stomp_continue_browsers(struct stomp_client *client)
{
	struct browse_cursor *waiting = NULL;
	struct status refusal;

	if (!client->browser_count || client->phase != STOMP_OPEN || client->backed_up ||
	    client->unconfirmed_subscriptions)
		return;
	list_each(subscription, &client->subscriptions, struct stomp_subscription, link) {
		struct browse_cursor *browser = subscription->browser;

		if (browser && browser->state == BROWSE_CURSOR_READING)
			return;
		if (browser && browser->state == BROWSE_CURSOR_IDLE && !waiting)
			waiting = browser;
	}
	if (waiting && !browse_cursor_read_page(waiting, BROWSE_PAGE_MESSAGES, &refusal))
		stomp_fail(client, &refusal, (struct slice){0});
}

void stomp_close_browser(struct stomp_subscription *subscription)
{
	if (!subscription->browser)
		return;
	browse_cursor_free(subscription->browser);
	free(subscription->browser);
	subscription->browser = NULL;
	subscription->client->browser_count--;
}
