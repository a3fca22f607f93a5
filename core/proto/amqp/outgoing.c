/*
 * What all links on which the broker sends share: credit and transfers. Loop thread.
 * Deliveries stop while the socket or Proton's buffers are backed up.
 */
#include "base/limits.h"
#include "proto/amqp/client.h"

enum {
	/* Past this, a session with a closed window stalls the others too. */
	BACKLOG_BYTES = 4 * MIB,
};

uint32_t amqp_credit(const struct amqp_link *link)
{
	/* Deliveries that are still queued after a flush are waiting for the session window. */
	if (!link->attached || link->stopped || link->size_limit.excess ||
	    pn_link_queued(link->proton))
		return 0;

	int credit = pn_link_credit(link->proton);

	return (uint32_t)MAX(credit, 0);
}

void amqp_schedule_flow(struct amqp_link *link)
{
	list_append_once(&link->client->flow_pending, &link->in_flow_pending);
}

void amqp_resume_deliveries(struct amqp_client *client)
{
	client->stalled = client->stalled && engine_backlog_bytes(&client->engine) > BACKLOG_BYTES;

	bool writable = !client->stalled && !client->engine.backed_up;

	client->ops->set_writable(client->session, writable);
	for (struct amqp_link *link;
	     writable &&
	     (link = list_take(&client->flow_pending, struct amqp_link, in_flow_pending));)
		link->handler->flow(link);
}

void amqp_deliver(void *context, const struct envelope *envelope, struct delivery_info info)
{
	struct amqp_link *link = context;
	struct amqp_client *client = link->client;
	struct engine *engine = &client->engine;
	bool may_settle = pn_link_snd_settle_mode(link->proton) != PN_SND_UNSETTLED;
	struct amqp_encoded message = amqp_write_message(
		&client->out, engine->codec, envelope, client->ops->now_ms(client->session), NULL);

	if (amqp_admit_delivery(link, &message, &info) &&
	    engine_send(engine, link->proton, message, info.tag, info.settled && may_settle))
		client->stalled |= pn_link_queued(link->proton) > 0;
	if (envelope->entry->body_bytes > engine->transport->large_message_bytes &&
	    pn_link_queued(link->proton))
		client->large_backlog_bytes += envelope->entry->body_bytes;
	client->out.length = 0;
	if (client->out.capacity > LIMIT_HEAD_BYTES)
		buffer_free(&client->out);
	if (engine->backed_up || client->stalled)
		client->ops->set_writable(client->session, false);
	amqp_schedule_flow(link);
	amqp_wake(client);
}

void amqp_exhausted(void *context)
{
	struct amqp_link *link = context;

	if (pn_link_drained(link->proton))
		amqp_wake(link->client);
}
