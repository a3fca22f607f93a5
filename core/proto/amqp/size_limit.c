/*
 * Enforces the max-message-size of a receiver. Loop thread.
 *
 * A message's size is known only once it has been dispatched and encoded, so the broker requires a
 * settlement for each, even on a pre-settled link. An oversized message returns to its queue with
 * all that follow it, and the link closes once the receiver has settled the earlier ones.
 */
#include <inttypes.h>

#include "proto/amqp/client.h"

static void settle_later(struct amqp_link *link, struct delivery_info info, enum outcome outcome)
{
	if (!info.settled)
		array_push(&link->size_limit.settlements,
			   ((struct settlement){.entry_id = info.tag, .outcome = outcome}));
}

static void note_excess(struct amqp_link *link, uint64_t entry_id, size_t bytes)
{
	struct status *excess = link->size_limit.excess = NEW(struct status);

	status_set(excess, STATUS_TOO_LARGE,
		   "Message %" PRIu64 " has %zu bytes, and the link's max-message-size is %" PRIu64
		   "; raise that, or move the message aside.",
		   entry_id, bytes, link->size_limit.max_bytes);
	log_event(link->client->options->log, LOG_WARNING, "Closing an AMQP link from %s: %s",
		  link->client->engine.transport->peer, excess->detail);
}

bool amqp_admit_delivery(struct amqp_link *link, const struct amqp_encoded *message,
			 struct delivery_info *info)
{
	size_t bytes = message->start.length + message->body.length + message->footer.length;

	if (!link->size_limit.max_bytes)
		return true;
	if (!link->size_limit.excess && bytes > link->size_limit.max_bytes)
		note_excess(link, info->tag, bytes);
	if (link->size_limit.excess) {
		settle_later(link, *info, OUTCOME_UNSEEN);
		return false;
	}
	if (pn_link_snd_settle_mode(link->proton) == PN_SND_SETTLED) {
		settle_later(link, *info, OUTCOME_ACCEPTED);
		info->settled = true;
	}
	return true;
}

void amqp_settle_for_receiver(struct amqp_link *link)
{
	array_each(settlement, &link->size_limit.settlements)
		link->client->ops->settle(link->client->session, *settlement, NULL);
	link->size_limit.settlements.count = 0;
}

bool amqp_close_if_exceeded(struct amqp_link *link)
{
	if (!link->size_limit.excess ||
	    (pn_link_unsettled(link->proton) && !pn_link_get_drain(link->proton)))
		return false;
	amqp_refuse_link(link, "amqp:link:message-size-exceeded", link->size_limit.excess);
	return true;
}

void amqp_size_limit_free(struct amqp_size_limit *limit)
{
	free(limit->excess);
	array_free(&limit->settlements);
}
