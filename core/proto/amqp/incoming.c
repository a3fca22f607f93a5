/*
 * What all links on which the broker receives share: credit, reassembly and settlement. Loop
 * thread. The memory of partly received messages is bounded for each connection.
 */
#include "base/limits.h"
#include "proto/amqp/client.h"

enum {
	WINDOW = 1000, /* unsettled messages on one link */
	/*
	 * Partial messages of the maximum size on one connection, whose transfers can interleave.
	 */
	MAX_PARTIAL_MESSAGES = 4,
	KEPT_BYTES = 8 * KIB, /* the most buffer that a link keeps between messages */
};

size_t amqp_max_message_bytes(const struct amqp_client *client)
{
	return client->options->message_bytes + LIMIT_HEAD_BYTES;
}

void amqp_grant_credit(struct amqp_link *link)
{
	int room = WINDOW - (int)link->unconfirmed - pn_link_credit(link->proton);

	if (link->attached && room >= WINDOW / 4)
		pn_link_flow(link->proton, room);
}

void amqp_confirm(struct amqp_link *link, pn_delivery_t *delivery, uint64_t state)
{
	pn_delivery_update(delivery, state);
	pn_delivery_settle(delivery);
	link->unconfirmed--;
	amqp_grant_credit(link);
}

void amqp_reject(struct amqp_link *link, pn_delivery_t *delivery, const char *condition,
		 const struct status *reason)
{
	/*
	 * A pre-settled delivery can be refused only by closing its link. But a reply to a deleted
	 * temporary destination must not disconnect the responder.
	 */
	if (pn_delivery_settled(delivery) && reason->code != STATUS_GONE)
		amqp_refuse_link(link, condition, reason);
	else if (pn_delivery_settled(delivery))
		log_event(link->client->options->log, LOG_INFO,
			  "Dropped a message from the AMQP connection %s: %s",
			  link->client->engine.transport->peer, reason->detail);
	if (!condition && reason->code == STATUS_TOO_LARGE)
		condition = "amqp:link:message-size-exceeded";
	amqp_set_condition(pn_disposition_condition(pn_delivery_local(delivery)), condition,
			   reason);
	amqp_confirm(link, delivery, PN_REJECTED);
}

void amqp_drop_incoming(struct amqp_link *link)
{
	link->client->incoming_bytes -= link->incoming.length;
	buffer_free(&link->incoming);
}

static void check_limits(struct amqp_link *link, size_t more_bytes)
{
	size_t max_bytes = amqp_max_message_bytes(link->client);
	struct amqp_fault fault;

	if (pn_link_credit(link->proton) <= 0)
		(void)amqp_fault(&fault, "amqp:link:transfer-limit-exceeded", STATUS_INVALID,
				 "A message came without credit; wait for the link's flow.");
	else if (link->incoming.length + more_bytes > max_bytes)
		(void)amqp_fault(&fault, "amqp:link:message-size-exceeded", STATUS_TOO_LARGE,
				 "The message has more than %zu bytes; send less, or raise "
				 "limits.message_bytes.",
				 link->client->options->message_bytes);
	else if (link->client->incoming_bytes + more_bytes > MAX_PARTIAL_MESSAGES * max_bytes)
		(void)amqp_fault(&fault, NULL, STATUS_TOO_LARGE,
				 "The connection's unfinished messages have more than %zu bytes; "
				 "finish one before the next.",
				 MAX_PARTIAL_MESSAGES * max_bytes);
	else
		return;
	amqp_refuse_link(link, fault.condition, &fault.status);
}

void amqp_on_transfer(struct amqp_link *link, pn_delivery_t *delivery)
{
	struct buffer *incoming = &link->incoming;
	size_t before = incoming->length;

	check_limits(link, pn_delivery_pending(delivery));
	engine_receive(delivery, incoming);
	link->client->incoming_bytes += incoming->length - before;
	if (!link->attached || pn_delivery_aborted(delivery))
		amqp_drop_incoming(link);
	if (pn_delivery_partial(delivery))
		return;
	pn_link_advance(link->proton);
	link->unconfirmed++;
	if (link->attached && !pn_delivery_aborted(delivery))
		link->handler->message(link, delivery, buffer_slice(incoming));
	else
		amqp_confirm(link, delivery, 0);
	link->client->incoming_bytes -= incoming->length;
	incoming->length = 0;
	if (incoming->capacity > KEPT_BYTES)
		buffer_free(incoming);
}
