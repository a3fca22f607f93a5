/*
 * Links on which clients send, to the target or through the anonymous relay. Loop thread. A
 * transfer is settled only once the broker has confirmed or refused it.
 */
#include "base/limits.h"
#include "proto/amqp/client.h"

#define QPID_SENDER "qpid-jms:sender:"

static bool attach(struct amqp_link *link, struct status *status)
{
	struct request *request;

	if (!amqp_resolve_terminus(link, pn_link_remote_target(link->proton),
				   pn_link_target(link->proton), status))
		return false;
	pn_terminus_set_type(pn_link_target(link->proton), PN_TARGET);
	request = amqp_defer_reply((struct amqp_reply){.link = link, .send = amqp_complete_attach});
	if (!link->address.name.length) {
		request->done(request, NULL);
		return true;
	}
	link->producer_number = ++link->client->last_producer_number;
	link->client->ops->declare(link->client->session, link->address, link->producer_number,
				   request);
	return true;
}

static void stop(struct amqp_link *link, bool closes, struct request *request)
{
	(void)closes;
	if (link->producer_number)
		link->client->ops->close_producer(link->client->session, link->producer_number);
	if (request)
		request->done(request, NULL);
}

static void reply_to_transfer(const struct amqp_reply *reply, const struct status *refusal)
{
	if (refusal)
		amqp_reject(reply->link, reply->delivery, NULL, refusal);
	else
		amqp_confirm(reply->link, reply->delivery,
			     amqp_accept_in(reply->delivery, reply->transaction_id));
}

/*
 * Qpid JMS names a link after its producer, and numbers that producer's messages in their ids. No
 * other message id is used for duplicate detection, since a client may forward one unchanged.
 */
static struct send_id send_id_of_qpid_jms(const struct amqp_link *link, struct slice id)
{
	struct slice link_name = slice_of(pn_link_name(link->proton));
	size_t dash = id.length;
	uint64_t number;

	if (!slice_take_prefix(&link_name, QPID_SENDER))
		return (struct send_id){0};
	while (dash && id.data[--dash] != '-')
		;
	struct slice producer = slice_prefix(id, dash);

	if (!slice_equal(slice_prefix(link_name, dash), producer) || link_name.length <= dash ||
	    link_name.data[dash] != ':' || dash > LIMIT_NAME_BYTES ||
	    !slice_to_u64(slice_skip(id, dash + 1), &number))
		return (struct send_id){0};
	return (struct send_id){.producer = producer, .number = number};
}

static bool read_send_id(const struct amqp_link *link, const struct amqp_sections *sections,
			 struct buffer *name, struct send_spec *spec, struct status *status)
{
	struct slice key = encoding_find(encoding_described(sections->delivery_annotations).value,
					 AMQP_IDEMPOTENCY_KEY);

	if (!key.length) {
		spec->send_id = send_id_of_qpid_jms(link, spec->message->headers.message_id);
		return true;
	}
	spec->send_id = send_id_of_key(name, "amqp", spec->address, encoding_payload(key));
	return name_check(encoding_payload(key), AMQP_IDEMPOTENCY_KEY, status);
}

/* The buffers that a `send_spec` points into. */
struct send_storage {
	struct buffer name;
	struct buffer key;
};

static bool read_address(const struct amqp_link *link, const struct amqp_sections *sections,
			 struct buffer *name, struct address *address, struct status *status)
{
	struct slice unused;

	*address = link->address;
	if (address->name.length)
		return true;
	*address = amqp_read_recipient(link->client->engine.codec, sections);
	return amqp_check_address(address, name, &unused, status) &&
	       (address->name.length ||
		status_fail(status, STATUS_INVALID,
			    "Neither the link nor the message has an address; set `to`."));
}

static bool read_send(const struct amqp_link *link, struct slice encoded,
		      struct send_storage *storage, struct send_spec *spec, struct status *status)
{
	struct amqp_client *client = link->client;
	struct amqp_sections sections;

	if (!amqp_read_sections(encoded, &sections, status) ||
	    !amqp_check_annotations(&sections, status) ||
	    !read_address(link, &sections, &storage->name, &spec->address, status))
		return false;
	spec->message =
		amqp_read_message_from(slice_of(client->principal->name), client->engine.codec,
				       &sections, client->ops->now_ms(client->session), status);
	if (spec->message && spec->message->body.length > client->options->message_bytes)
		return status_fail(
			status, STATUS_TOO_LARGE,
			"The body has %zu bytes; send less, or raise limits.message_bytes.",
			spec->message->body.length);
	return spec->message && read_send_id(link, &sections, &storage->key, spec, status);
}

static void handle_message(struct amqp_link *link, pn_delivery_t *delivery, struct slice encoded)
{
	/* Clients do not wait for each send of a transaction, and may commit despite a refusal. */
	struct send_spec spec = {.refusal_fails_commit = true,
				 .unconfirmed = pn_delivery_settled(delivery)};
	struct send_storage storage = {0};
	struct amqp_delivery_state delivery_state;
	struct status refusal;

	if (!amqp_read_delivery_state(link->client, delivery, &delivery_state, &refusal)) {
		amqp_reject(link, delivery, AMQP_UNKNOWN_TRANSACTION, &refusal);
		return;
	}
	spec.transaction = delivery_state.transaction;
	if (read_send(link, encoded, &storage, &spec, &refusal)) {
		link->client->ops->send(link->client->session, &spec,
					amqp_defer_reply((struct amqp_reply){
						.link = link,
						.delivery = delivery,
						.transaction_id = delivery_state.transaction_id,
						.send = reply_to_transfer}));
	} else {
		if (delivery_state.transaction)
			link->client->ops->set_rollback_only(delivery_state.transaction, &refusal);
		amqp_reject(link, delivery,
			    refusal.code == STATUS_INVALID ? "amqp:decode-error" : NULL, &refusal);
	}
	message_release(spec.message);
	buffer_free(&storage.name);
	buffer_free(&storage.key);
}

const struct amqp_link_handler amqp_producer = {
	.attach = attach, .message = handle_message, .stop = stop};
