/*
 * Queue browsers: links whose source has the distribution mode `copy`. Loop thread. A page never
 * exceeds the link's credit.
 */
#include "broker/api/browse_page.h"
#include "proto/amqp/client.h"

enum {
	PAGE_MESSAGES = 256
};

struct amqp_browser {
	struct amqp_link *link;
	struct buffer selector;
	struct browse browse;
	struct scan_point next;
	bool reading;
	bool ended;
};

static void on_item(struct browse *browse, const struct envelope *envelope)
{
	struct amqp_browser *browser = CONTAINER_OF(browse, struct amqp_browser, browse);

	if (envelope->message)
		amqp_deliver(browser->link, envelope,
			     (struct delivery_info){envelope->entry->id, .settled = true});
}

static void on_page(struct browse *browse, const struct scan_point *next)
{
	struct amqp_browser *browser = CONTAINER_OF(browse, struct amqp_browser, browse);
	struct amqp_link *link = browser->link;

	browser->reading = false;
	browser->ended = !next;
	if (next)
		browser->next = *next;
	list_append_once(&link->client->delivering, &link->among_delivering);
	amqp_wake(link->client);
}

static bool start_page(struct amqp_browser *browser, uint32_t credit, struct status *status)
{
	struct amqp_link *link = browser->link;

	browser->browse = (struct browse){
		.from = browser->next,
		.limit = MIN(credit, PAGE_MESSAGES),
		.last_position = browser->browse.last_position,
		.item = on_item,
		.done = on_page,
	};
	browser->reading = link->client->ops->browse(link->client->session, link->address,
						     buffer_slice(&browser->selector),
						     &browser->browse, status);
	return browser->reading;
}

static void go_on(struct amqp_link *link)
{
	struct amqp_browser *browser = link->browser;
	uint32_t credit = amqp_credit(link);
	struct status refusal;

	if (amqp_close_if_exceeded(link) || !credit || browser->reading)
		return;
	if (browser->ended)
		amqp_exhausted(link);
	else if (!start_page(browser, credit, &refusal))
		amqp_refuse_link(link, NULL, &refusal);
}

static void forget_delivery(struct amqp_link *link, pn_delivery_t *delivery)
{
	pn_delivery_settle(delivery);
	if (link->size_limit.excess)
		list_append_once(&link->client->delivering, &link->among_delivering);
}

bool amqp_open_browser(struct amqp_link *link, struct slice selector, struct status *status)
{
	static const struct amqp_role role = {.update = forget_delivery, .flow = go_on};
	struct amqp_browser *browser = NEW(struct amqp_browser);

	link->role = &role;
	link->browser = browser;
	browser->link = link;
	browser->next = BROWSE_START;
	buffer_add(&browser->selector, selector);
	/* The link has no credit yet, so only check access. */
	if (!start_page(browser, 1, status))
		return false;
	browser->link->client->ops->cancel_browse(&browser->browse);
	browser->reading = false;
	amqp_answer_attach(&(struct amqp_answer){.link = link}, NULL);
	return true;
}

void amqp_browser_free(struct amqp_browser *browser)
{
	if (!browser)
		return;
	browser->link->client->ops->cancel_browse(&browser->browse);
	buffer_free(&browser->selector);
	free(browser);
}
