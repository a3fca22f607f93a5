/* Links that consume from a queue or a subscription. Loop thread. */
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
	pn_terminus_set_distribution_mode(source, PN_DIST_MODE_COPY);
	amqp_state_filters(link, spec);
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

static void subscribe(struct amqp_link *link, struct consumer_spec *spec)
{
	bool settled = pn_link_snd_settle_mode(link->proton) == PN_SND_SETTLED;

	spec->ack_mode = link->size_limit.max_bytes ? ACK_REQUIRED
			 : settled                  ? ACK_NONE
						    : ACK_INDIVIDUAL;
	spec->context = link;
	link->consumer = link->client->ops->subscribe(
		link->client->session, spec,
		amqp_defer_reply((struct amqp_reply){.link = link, .send = amqp_complete_attach}));
	if (link->consumer)
		buffer_add(&link->durable_name, spec->durable_name);
	link->durable_is_global = spec->durable_is_global;
}

/* The buffers that a `consumer_spec` points into. */
struct source_storage {
	struct buffer options;
	struct buffer filters;
	struct buffer shared_name;
};

static bool read_source(struct amqp_link *link, struct source_storage *storage,
			struct consumer_spec *spec, struct status *status)
{
	pn_terminus_t *source = pn_link_remote_source(link->proton);

	if (pn_terminus_get_type(source) == PN_UNSPECIFIED)
		return amqp_read_consumer_options(link, &storage->options, spec, status) &&
		       resume_subscription(link, spec, status);
	if (!amqp_resolve_terminus(link, source, pn_link_source(link->proton), status) ||
	    !amqp_read_consumer_options(link, &storage->options, spec, status) ||
	    !amqp_read_filters(link, &storage->filters, spec, status))
		return false;
	spec->address = link->address;
	if (spec->address.type == DESTINATION_TOPIC)
		choose_subscription(link, &storage->shared_name, spec);
	return true;
}

static bool attach(struct amqp_link *link, struct status *status)
{
	bool copies = pn_terminus_get_distribution_mode(pn_link_remote_source(link->proton)) ==
		      PN_DIST_MODE_COPY;
	struct source_storage storage = {0};
	struct consumer_spec spec = {0};
	bool opened = read_source(link, &storage, &spec, status);

	if (opened && copies && spec.address.type == DESTINATION_QUEUE)
		opened = amqp_open_browser(link, spec.selector, status);
	else if (opened)
		subscribe(link, &spec);
	buffer_free(&storage.options);
	buffer_free(&storage.filters);
	buffer_free(&storage.shared_name);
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
		/* Before it closes, Qpid JMS settles each delivery that the application saw. */
		if (link->client->is_qpid_jms)
			link->client->ops->note_last_seen(consumer, 0, false);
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
	.attach = attach, .update = amqp_on_disposition, .flow = update_credit, .stop = stop};
