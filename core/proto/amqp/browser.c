/*
 * Queue browsers: links whose source has the distribution mode `copy`. Loop thread. A page never
 * exceeds the link's credit.
 */
#include "proto/amqp/client.h"
#include "proto/browse_cursor.h"

static void on_message(void *link, const struct envelope *envelope)
{
	amqp_deliver(link, envelope,
		     (struct delivery_info){.tag = envelope->entry->id, .settled = true});
}

static void on_page_done(void *context)
{
	struct amqp_link *link = context;

	amqp_schedule_flow(link);
	amqp_wake(link->client);
}

static void use_credit(struct amqp_link *link)
{
	struct browse_cursor *cursor = link->browser;
	uint32_t credit = amqp_credit(link);
	struct status refusal;

	if (amqp_close_if_exceeded(link) || !credit || cursor->state == BROWSE_CURSOR_READING)
		return;
	if (cursor->state == BROWSE_CURSOR_ENDED)
		amqp_exhausted(link);
	else if (!browse_cursor_read_page(cursor, credit, &refusal))
		amqp_refuse_link(link, NULL, &refusal);
}

static void forget_delivery(struct amqp_link *link, pn_delivery_t *delivery)
{
	pn_delivery_settle(delivery);
	if (link->size_limit.excess)
		amqp_schedule_flow(link);
}

bool amqp_open_browser(struct amqp_link *link, struct slice selector, struct status *status)
{
	static const struct amqp_link_handler handler = {.update = forget_delivery,
							 .flow = use_credit};
	static const struct browse_cursor_events events = {.message = on_message,
							   .page_done = on_page_done};
	struct amqp_client *client = link->client;

	link->handler = &handler;
	link->browser = NEW(struct browse_cursor);
	browse_cursor_init(link->browser, &(struct browse_cursor_spec){
						  .ops = client->ops,
						  .session = client->session,
						  .address = link->address,
						  .selector = selector,
						  .events = &events,
						  .context = link,
					  });
	/* The link has no credit yet, so only check access. */
	if (!browse_cursor_check(link->browser, status))
		return false;
	amqp_complete_attach(&(struct amqp_reply){.link = link}, NULL);
	return true;
}

void amqp_close_browser(struct amqp_link *link)
{
	if (!link->browser)
		return;
	browse_cursor_free(link->browser);
	free(link->browser);
	link->browser = NULL;
}
