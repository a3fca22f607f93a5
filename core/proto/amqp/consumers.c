/*
 * Links that consume from a queue or a subscription, and the outcomes of their deliveries. Loop
 * thread. The broker settles an outcome only once it is durable.
 */
#include "format/timestamp.h"
#include "proto/amqp/client.h"

/* In the JMS mapping, the links of a shared subscription are named NAME|SUFFIX. */
static struct slice subscription_name(const struct amqp_link *link, struct slice *suffix)
{
	struct slice name;

	slice_cut(slice_of(pn_link_name(link->proton)), '|', &name, suffix);
	return name;
}

/* An attach with a null source resumes the durable subscription of the link's name, unchanged. */
static bool resume_subscription(struct amqp_link *link, struct consumer_spec *spec,
				struct status *status)
{
	pn_terminus_t *source = pn_link_source(link->proton);
	struct buffer text = {0};
	struct slice suffix;

	spec->durable_name = subscription_name(link, &suffix);
	spec->durable_is_global = slice_take_prefix(&suffix, "global");
	if (!link->client->ops->recall_subscription(link->client->session, spec, status))
		return false;
	amqp_add_address(&text, spec->address);
	pn_terminus_set_type(source, PN_SOURCE);
	pn_terminus_set_address(source, buffer_string(&text));
	pn_terminus_set_durability(source, PN_DELIVERIES);
	pn_terminus_set_expiry_policy(source, PN_EXPIRE_NEVER);
	amqp_put_symbols(pn_terminus_capabilities(source), "topic");
	buffer_free(&text);
	return true;
}

/*
 * Returns whether a durable source needs a durable subscription. Only the expiry policy
 * `link-detach` without a timeout ends one, since `session-end` is also what a client gets by
 * default. For any other policy, our attach says `never`.
 */
static bool apply_expiry_policy(struct amqp_link *link, struct consumer_spec durable)
{
	pn_terminus_t *source = pn_link_source(link->proton);
	bool expires = pn_terminus_get_expiry_policy(source) == PN_EXPIRE_WITH_LINK &&
		       !pn_terminus_get_timeout(source);
	struct status unused;

	/* A new expiring subscription is made non-durable, so that it ends even after a crash. */
	if (expires &&
	    !link->client->ops->recall_subscription(link->client->session, &durable, &unused))
		return false;
	link->durable_expires = expires && !durable.durable_is_shared;
	if (!link->durable_expires) {
		pn_terminus_set_expiry_policy(source, PN_EXPIRE_NEVER);
		pn_terminus_set_timeout(source, 0);
	}
	return true;
}

static void choose_subscription(struct amqp_link *link, struct buffer *shared_name,
				struct consumer_spec *spec)
{
	pn_terminus_t *source = pn_link_remote_source(link->proton);
	bool shared = amqp_has_symbol(pn_terminus_capabilities(source), "shared");
	bool global = amqp_has_symbol(pn_terminus_capabilities(source), "global");
	const char *owner = pn_connection_remote_container(link->client->engine.driver.connection);
	struct slice suffix;
	struct slice name =
		shared ? subscription_name(link, &suffix) : slice_of(pn_link_name(link->proton));
	struct consumer_spec durable = *spec;

	durable.durable_name = name;
	durable.durable_is_shared = shared;
	durable.durable_is_global = global;
	if (pn_terminus_get_durability(source) != PN_NONDURABLE &&
	    apply_expiry_policy(link, durable)) {
		*spec = durable;
	} else if (shared) {
		if (!global)
			buffer_printf(shared_name, "%s:", owner ? owner : "");
		buffer_add(shared_name, name);
		spec->shared_name = buffer_slice(shared_name);
	}
}

static int64_t own_delay_ms(const struct amqp_link *link)
{
	pn_data_t *properties = pn_link_remote_properties(link->proton);
	struct buffer encoded = {0};

	if (properties)
		amqp_add_data(&encoded, properties);

	struct slice value = encoding_find(buffer_slice(&encoded), "penstock.redeliveryDelay");
	int64_t delay_ms = value.length ? amqp_read_integer(link->client->engine.codec, value) : -1;

	buffer_free(&encoded);
	return MIN(MAX(delay_ms, -1), YEAR_MS);
}

static void subscribe(struct amqp_link *link, struct consumer_spec *spec)
{
	bool settled = pn_link_snd_settle_mode(link->proton) == PN_SND_SETTLED;

	spec->ack_mode = link->size_limit.max_bytes ? ACK_REQUIRED
			 : settled                  ? ACK_NONE
						    : ACK_INDIVIDUAL;
	spec->redelivery_delay_ms = own_delay_ms(link);
	spec->context = link;
	link->consumer = link->client->ops->subscribe(
		link->client->session, spec,
		amqp_defer_reply((struct amqp_reply){.link = link, .send = amqp_complete_attach}));
	if (link->consumer)
		buffer_add(&link->durable_name, spec->durable_name);
	link->durable_is_global = spec->durable_is_global;
}

static bool attach(struct amqp_link *link, struct status *status)
{
	pn_terminus_t *source = pn_link_remote_source(link->proton);
	bool resumes = pn_terminus_get_type(source) == PN_UNSPECIFIED;
	struct consumer_spec spec = {0};
	struct buffer shared_name = {0};
	struct buffer filters = {0};

	if (resumes ? !resume_subscription(link, &spec, status)
		    : !amqp_resolve_terminus(link, source, pn_link_source(link->proton), status))
		return false;
	if (!resumes) {
		spec.address = link->address;
		amqp_read_filters(link, &filters, &spec);
		if (spec.address.type == DESTINATION_TOPIC)
			choose_subscription(link, &shared_name, &spec);
	}
	bool browses = spec.address.type == DESTINATION_QUEUE &&
		       pn_terminus_get_distribution_mode(source) == PN_DIST_MODE_COPY;
	bool opened = !browses || amqp_open_browser(link, spec.selector, status);

	if (!browses)
		subscribe(link, &spec);
	buffer_free(&shared_name);
	buffer_free(&filters);
	return opened;
}

static void update_credit(struct amqp_link *link)
{
	uint32_t credit = amqp_credit(link);

	if (!link->consumer)
		return;
	link->client->ops->set_credit(link->consumer, credit,
				      credit && pn_link_get_drain(link->proton));
	amqp_settle_for_receiver(link);
	if (!amqp_close_if_exceeded(link))
		return;
	link->client->ops->unsubscribe(link->client->session, link->consumer, NULL);
	link->consumer = NULL;
	/* The peer replies by closing the link too, which must not delete the subscription. */
	link->durable_name.length = 0;
}

static void settle_delivery(struct amqp_link *link, pn_delivery_t *delivery)
{
	pn_delivery_settle(delivery);
	if (link->size_limit.excess && link->consumer)
		amqp_schedule_flow(link);
}

/* False if the delivery has no terminal outcome and is not settled yet. */
static bool read_outcome(pn_delivery_t *delivery, uint64_t remote, struct buffer *cause,
			 enum outcome *outcome)
{
	pn_disposition_t *state = pn_delivery_remote(delivery);

	*outcome = OUTCOME_FAILED;
	if (remote == PN_ACCEPTED) {
		*outcome = OUTCOME_ACCEPTED;
	} else if (remote == PN_REJECTED) {
		*outcome = OUTCOME_REJECTED;
		buffer_add_string(cause, "The consumer rejected it. ");
		amqp_add_condition(cause, pn_disposition_condition(state));
	} else if (remote == PN_MODIFIED && pn_disposition_is_undeliverable(state)) {
		*outcome = OUTCOME_REJECTED;
		buffer_add_string(cause, "The consumer found it undeliverable.");
	} else if (remote == PN_MODIFIED && pn_disposition_is_failed(state)) {
		buffer_add_string(cause, "The consumer failed to process it.");
	} else if (remote == PN_MODIFIED || remote == PN_RELEASED) {
		*outcome = OUTCOME_RELEASED;
	} else {
		buffer_add_string(cause, "The consumer settled it without an outcome.");
		return pn_delivery_settled(delivery);
	}
	return true;
}

static void reply_to_disposition(const struct amqp_reply *reply, const struct status *refusal)
{
	uint64_t state = pn_delivery_remote_state(reply->delivery);

	if (refusal)
		amqp_fail(reply->link->client, NULL, refusal);
	if (state == PN_ACCEPTED || reply->transaction_id)
		pn_delivery_update(reply->delivery,
				   amqp_accept_in(reply->delivery, reply->transaction_id));
	settle_delivery(reply->link, reply->delivery);
}

static void settle(struct amqp_link *link, pn_delivery_t *delivery,
		   const struct amqp_delivery_state *delivery_state, struct settlement settlement)
{
	struct request *request = NULL;

	settlement.entry_id = engine_tag(delivery);
	if (delivery_state->transaction && settlement.outcome != OUTCOME_RELEASED) {
		settlement.transaction = delivery_state->transaction;
		if (settlement.outcome == OUTCOME_REJECTED)
			settlement.outcome = OUTCOME_FAILED;
	}
	/* Mark the outcome as handled. A peer that has not settled waits until it is durable. */
	pn_delivery_set_context(delivery, link);
	if (pn_delivery_settled(delivery))
		settle_delivery(link, delivery);
	else
		request = amqp_defer_reply(
			(struct amqp_reply){.link = link,
					    .delivery = delivery,
					    .transaction_id = delivery_state->transaction_id,
					    .send = reply_to_disposition});
	link->client->ops->settle(link->client->session, settlement, request);
}

static void handle_disposition(struct amqp_link *link, pn_delivery_t *delivery)
{
	struct settlement settlement = {0};
	struct buffer cause = {0};
	struct amqp_delivery_state delivery_state;
	struct status refusal;

	/* A delivery with a context has had its outcome handled already. */
	if (!link->consumer || pn_delivery_get_context(delivery))
		return;
	if (!amqp_read_delivery_state(link->client, delivery, &delivery_state, &refusal)) {
		amqp_fail(link->client, AMQP_UNKNOWN_TRANSACTION, &refusal);
	} else if (read_outcome(delivery, delivery_state.outcome, &cause, &settlement.outcome)) {
		settlement.cause = cause.length ? buffer_string(&cause) : NULL;
		settle(link, delivery, &delivery_state, settlement);
	}
	buffer_free(&cause);
}

void amqp_cancelled(void *context, const struct status *reason)
{
	struct amqp_link *link = context;
	bool deleted = reason->code == STATUS_NOT_FOUND || reason->code == STATUS_GONE;

	link->consumer = NULL;
	link->durable_name.length = 0;
	if (link->proton && !link->stopped)
		amqp_refuse_link(link,
				 deleted ? "amqp:resource-deleted" : "amqp:link:detach-forced",
				 reason);
}

/* The link ended with its session or connection, so a refusal can only be logged. */
static void log_expiry_refusal(const struct amqp_reply *reply, const struct status *refusal)
{
	if (refusal)
		log_event(reply->link->client->options->log, LOG_WARNING,
			  "A subscription stays although its AMQP link has detached: %s",
			  refusal->detail);
}

/* Closing a durable subscription's link deletes it. Detaching keeps it, unless it expires. */
static void stop(struct amqp_link *link, bool closes, struct request *request)
{
	struct session *session = link->client->session;
	struct consumer *consumer = link->consumer;
	bool deletes = consumer && (closes || link->durable_expires) && link->durable_name.length;

	link->consumer = NULL;
	if (consumer) {
		amqp_settle_for_receiver(link);
		link->client->ops->unsubscribe(session, consumer, deletes ? NULL : request);
	} else if (request) {
		request->done(request, NULL);
	}
	if (deletes && !request)
		request = amqp_defer_reply(
			(struct amqp_reply){.link = link, .send = log_expiry_refusal});
	if (deletes)
		link->client->ops->delete_subscription(session, buffer_slice(&link->durable_name),
						       link->durable_is_global, request);
}

const struct amqp_link_handler amqp_consumer = {
	.attach = attach, .update = handle_disposition, .flow = update_credit, .stop = stop};
