/*
 * The life cycle of an AMQP link of any kind: attach, deferred replies and detach. Loop thread. A
 * link is freed only when it has detached and has no reply pending.
 */
#include <inttypes.h>

#include "proto/amqp/client.h"

static void link_free(struct amqp_link *link)
{
	link_remove(&link->link);
	buffer_free(&link->name);
	buffer_free(&link->options);
	buffer_free(&link->durable_name);
	amqp_size_limit_free(&link->size_limit);
	amqp_forget_transactions(link);
	array_free(&link->transaction_ids);
	free(link);
}

static void on_result(struct request *request, const struct status *refusal)
{
	struct amqp_reply *reply = CONTAINER_OF(request, struct amqp_reply, request);
	struct amqp_link *link = reply->link;

	link_remove(&reply->in_replies);
	if (link->proton)
		reply->send(reply, refusal);
	amqp_wake(link->client);
	if (reply->committing)
		amqp_settle_acceptances(&reply->committing->acceptances, !refusal);
	amqp_transaction_free(reply->committing);
	free(reply);
	if (!--link->pending_replies && !link->proton)
		link_free(link);
}

struct request *amqp_defer_reply(struct amqp_reply reply)
{
	struct amqp_reply *kept = memory_allocate(sizeof(*kept));

	*kept = reply;
	kept->request.done = on_result;
	list_append(&reply.link->client->replies, &kept->in_replies);
	reply.link->pending_replies++;
	return &kept->request;
}

static pn_terminus_t *our_terminus(pn_link_t *proton)
{
	return pn_link_is_sender(proton) ? pn_link_source(proton) : pn_link_target(proton);
}

void amqp_refuse_link(struct amqp_link *link, const char *condition, const struct status *reason)
{
	pn_link_t *proton = link->proton;

	if (pn_link_state(proton) & PN_LOCAL_CLOSED)
		return;
	/* An attach with a null terminus tells the peer that a detach with an error follows. */
	if (pn_link_state(proton) & PN_LOCAL_UNINIT)
		pn_terminus_set_type(our_terminus(proton), PN_UNSPECIFIED);
	amqp_set_condition(pn_link_condition(proton), condition, reason);
	pn_link_close(proton);
	link->attached = false;
	amqp_wake(link->client);
}

void amqp_complete_attach(const struct amqp_reply *reply, const struct status *refusal)
{
	struct amqp_link *link = reply->link;

	if (refusal) {
		amqp_refuse_link(link, NULL, refusal);
		return;
	}
	if (link->stopped || pn_link_state(link->proton) & PN_LOCAL_CLOSED)
		return;
	link->handle = engine_open_link(&link->client->engine, link->proton);
	link->attached = true;
	if (pn_link_is_sender(link->proton))
		amqp_schedule_flow(link);
	else
		amqp_grant_credit(link);
}

/* Our terminus states what the node is, whatever the peer has asked for. */
static void describe_temporary(pn_terminus_t *ours, enum destination_type type)
{
	pn_data_t *properties = pn_terminus_properties(ours);

	amqp_put_symbols(pn_terminus_capabilities(ours),
			 type == DESTINATION_TOPIC ? "temporary-topic" : "temporary-queue");
	pn_data_clear(properties);
	pn_data_fill(properties, "{sDL[]}", "lifetime-policy", (uint64_t)AMQP_DELETE_ON_CLOSE);
}

static bool make_temporary(struct amqp_link *link, pn_terminus_t *ours, struct status *status)
{
	struct amqp_client *client = link->client;
	struct buffer text = {0};

	link->name.length = 0;
	/* The timestamp keeps a reply address from before a restart from being reused. */
	buffer_printf(&link->name, "temp-%" PRIx64 "-%" PRIu64 ".%" PRIu64,
		      (uint64_t)client->ops->now_ms(client->session),
		      client->ops->id(client->session), ++client->last_temporary);
	link->address.name = buffer_slice(&link->name);
	link->address.temporary = true;
	link->dynamic = client->ops->create_temporary(client->session, link->address, status);
	amqp_add_address(&text, link->address);
	pn_terminus_set_address(ours, buffer_string(&text));
	describe_temporary(ours, link->address.type);
	buffer_free(&text);
	return link->dynamic;
}

bool amqp_resolve_terminus(struct amqp_link *link, pn_terminus_t *theirs, pn_terminus_t *ours,
			   struct status *status)
{
	pn_data_t *capabilities = pn_terminus_capabilities(theirs);
	bool temporary_topic = amqp_has_symbol(capabilities, "temporary-topic");
	bool topic = temporary_topic || amqp_has_symbol(capabilities, "topic");
	struct slice options;

	link->address = (struct address){
		.type = topic ? DESTINATION_TOPIC : DESTINATION_QUEUE,
		.temporary = temporary_topic || amqp_has_symbol(capabilities, "temporary-queue"),
		.name = slice_of(pn_terminus_get_address(theirs))};
	if (!amqp_check_address(&link->address, &link->name, &options, status))
		return false;
	buffer_add(&link->options, options);
	if (pn_terminus_is_dynamic(theirs))
		return make_temporary(link, ours, status);
	return !pn_terminus_get_address(theirs) ||
	       name_check(link->address.name, "The link's address", status);
}

static const struct amqp_link_handler *handler_of(pn_link_t *proton)
{
	if (pn_link_is_receiver(proton))
		return pn_terminus_get_type(pn_link_remote_target(proton)) == PN_COORDINATOR
			       ? &amqp_coordinator
			       : &amqp_producer;
	return &amqp_consumer;
}

void amqp_on_attach(struct amqp_client *client, pn_link_t *proton)
{
	struct amqp_link *link = NEW(struct amqp_link);
	struct status refusal;

	link->client = client;
	link->proton = proton;
	link->handler = handler_of(proton);
	list_init(&link->acceptances);
	list_append(&client->links, &link->link);
	pn_link_set_context(proton, link);
	pn_terminus_copy(pn_link_source(proton), pn_link_remote_source(proton));
	pn_terminus_copy(pn_link_target(proton), pn_link_remote_target(proton));
	pn_link_set_snd_settle_mode(proton, pn_link_remote_snd_settle_mode(proton));
	pn_link_set_rcv_settle_mode(proton, pn_link_remote_rcv_settle_mode(proton));
	if (pn_link_is_sender(proton))
		link->size_limit.max_bytes = pn_link_remote_max_message_size(proton);
	else
		pn_link_set_max_message_size(proton, amqp_max_message_bytes(client));
	if (!link->handler->attach(link, &refusal))
		amqp_refuse_link(link, NULL, &refusal);
}

static void mark_stopped(struct amqp_link *link)
{
	link->stopped = true;
	link_remove(&link->in_flow_pending);
	amqp_drop_incoming(link);
	amqp_close_browser(link);
	list_each(acceptance, &link->acceptances, struct amqp_acceptance, in_link)
		amqp_acceptance_free(acceptance);
}

/* `request`, which may be NULL, is answered once the link's changes are durable. */
static void stop(struct amqp_link *link, bool closes, struct request *request)
{
	struct session *session = link->client->session;
	struct address address = link->address;
	struct status unused;

	mark_stopped(link);
	/* Keep the link alive, in case the request is answered at once. */
	link->pending_replies++;
	if (link->handler->stop)
		link->handler->stop(link, closes, request);
	else if (request)
		request->done(request, NULL);
	// NOLINTNEXTLINE(clang-analyzer-unix.Malloc): it cannot count pending_replies
	if (link->dynamic)
		link->client->ops->delete_temporary(session, address, &unused);
	if (!--link->pending_replies && !link->proton)
		link_free(link);
}

static void release_proton_link(struct amqp_link *link)
{
	pn_link_set_context(link->proton, NULL);
	link->proton = NULL;
	link->attached = false;
}

static void reply_to_detach(const struct amqp_reply *reply, const struct status *refusal)
{
	struct amqp_link *link = reply->link;
	pn_link_t *proton = link->proton;

	if (refusal)
		amqp_refuse_link(link, NULL, refusal);
	if (pn_link_state(proton) & PN_LOCAL_UNINIT)
		pn_link_open(proton);
	if (reply->closes)
		pn_link_close(proton);
	else
		pn_link_detach(proton);
	engine_flush(&link->client->engine);
	release_proton_link(link);
	pn_link_free(proton);
}

void amqp_on_detach(struct amqp_link *link, bool closes)
{
	stop(link, closes,
	     amqp_defer_reply(
		     (struct amqp_reply){.link = link, .closes = closes, .send = reply_to_detach}));
}

/* Stops the links of an AMQP session. NULL means all sessions, as the connection closes. */
void amqp_on_end(struct amqp_client *client, pn_session_t *session)
{
	struct list ending;

	/* Stopping one link can complete replies that free others, so take one at a time. */
	list_init(&ending);
	list_each(link, &client->links, struct amqp_link, link)
		if (link->proton && (!session || pn_link_session(link->proton) == session))
			list_move_last(&ending, &link->link);
	for (struct amqp_link *link; (link = list_take(&ending, struct amqp_link, link));) {
		list_append(&client->links, &link->link);
		if (session)
			release_proton_link(link);
		if (!link->stopped)
			stop(link, false, NULL);
	}
	if (!session)
		return;
	pn_session_close(session);
	engine_flush(&client->engine);
	pn_session_free(session);
}

void amqp_forget_links(struct amqp_client *client)
{
	list_each(link, &client->links, struct amqp_link, link) {
		mark_stopped(link);
		link->consumer = NULL;
	}
}

void amqp_free_links(struct amqp_client *client)
{
	list_each(reply, &client->replies, struct amqp_reply, in_replies) {
		request_abandon(&reply->request);
		amqp_transaction_free(reply->committing);
		free(reply);
	}
	list_each(link, &client->links, struct amqp_link, link)
		link_free(link);
}
