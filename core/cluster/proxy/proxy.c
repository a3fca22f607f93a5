#include "cluster/proxy/proxy.h"

#include "cluster/proxy/proxy_api.h"
#include "cluster/proxy/proxy_consumer.h"
#include "cluster/proxy/proxy_tx.h"

enum {
	TAGS_PER_MS_BITS = 20
};

struct session *proxy_local_session(const struct proxy *proxy)
{
	const struct node_session *node_session =
		node_sessions_find(proxy->owner->node_sessions, proxy->id);

	return node_session ? node_session->session : NULL;
}

struct session *proxy_require_local_session(const struct proxy *proxy, struct status *status)
{
	struct session *local = proxy_local_session(proxy);

	if (!local)
		status_set(status, STATUS_UNAVAILABLE,
			   "The connection is being closed; connect again.");
	return local;
}

void proxy_wake(struct proxy *proxy)
{
	list_append_once(&proxy->owner->ready, &proxy->ready_link);
}

void proxy_send_with_rights(struct proxy *proxy, struct peer *peer, struct frame *frame)
{
	struct buffer rights = {0};

	principal_encode(proxy->principal, &rights);
	frame->session = proxy->id;
	frame->rights = buffer_slice(&rights);
	peer_send(peer, frame);
	buffer_free(&rights);
}

void proxy_open_node_session(struct proxy *proxy, unsigned node_index, bool supersedes)
{
	if (proxy->nodes[node_index].open)
		return;
	proxy->nodes[node_index] = (struct proxy_node){.open = true};

	struct frame frame = frame_from_blob(proxy->open_frame);

	frame.supersedes &= supersedes;
	proxy_send_with_rights(proxy, proxy->owner->peers->by_index[node_index], &frame);
	proxy_announce_temporaries(proxy, node_index);
}

static struct frame open_frame_of(const struct session_spec *spec)
{
	return (struct frame){FRAME_OPEN,
			      .protocol = slice_of(spec->protocol),
			      .peer = spec->peer,
			      .user = slice_of(spec->principal->name),
			      .client_id = spec->client_id,
			      .identity = spec->identity,
			      .resends = spec->resends,
			      .resumes = spec->resumes,
			      .supersedes = spec->resumes,
			      .allows_shared_client_id = spec->allows_shared_client_id,
			      .own_temporary_names = spec->own_temporary_names,
			      .declares_producers = spec->declares_producers,
			      .is_mqtt = spec->is_mqtt};
}

static size_t resume_sends(struct task *task)
{
	proxy_wake(CONTAINER_OF(task, struct proxy, resume_sends));
	return 0;
}

static struct proxy *proxy_create(struct proxies *proxies, uint64_t id,
				  const struct session_spec *spec)
{
	struct proxy *proxy = NEW(struct proxy);

	proxy->owner = proxies;
	proxy->id = id;
	proxy->events = spec->events;
	proxy->context = spec->context;
	proxy->principal = principal_retain(spec->principal);
	principal_bind_client(&proxy->principal, spec->client_id);
	proxy->is_named = (spec->client_id.length && !spec->is_mqtt) || spec->identity.length;
	proxy->writable = true;
	proxy->resume_sends.run = resume_sends;
	proxy->must_send_addresses = true;
	proxy->nodes[local_node_index(proxies->local)].open = true;
	/*
	 * Tags follow the wall clock, so a client's earlier connection, to any node, had lower
	 * ones.
	 */
	proxies->last_tag = MAX(proxies->last_tag, (uint64_t)broker_now_ms(proxies->local->broker)
							   << TAGS_PER_MS_BITS);
	proxy->first_tag = proxies->last_tag + 1;
	list_init(&proxy->backlog);
	list_init(&proxy->calls);
	list_init(&proxy->unordered_calls);
	list_init(&proxy->consumers);
	list_init(&proxy->detached);
	list_init(&proxy->txs);
	list_append(&proxies->all, &proxy->link);
	id_map_put(&proxies->by_id, id, proxy);
	return proxy;
}

/* A named session has a node session on every node, so the local checks of its name suffice. */
struct session *proxy_open(struct proxies *proxies, const struct session_spec *spec,
			   struct status *status)
{
	struct frame open_frame = open_frame_of(spec);
	const struct node_session *local =
		node_session_open(proxies->node_sessions, &proxies->peers->loopback, &open_frame,
				  spec->principal, status);

	if (!local)
		return NULL;

	struct proxy *proxy = proxy_create(proxies, local->session->id, spec);

	/* The broker may have assigned the id. */
	open_frame.client_id = slice_of(local->session->client.id);
	proxy->open_frame = frame_to_blob(&open_frame);
	if (proxy->is_named)
		peers_each(peer, proxies->peers)
			proxy_open_node_session(proxy, peer->node_index, true);
	proxy_wake(proxy);
	return (struct session *)proxy;
}

static void send_to_open_nodes(struct proxy *proxy, struct frame *frame, struct proxy_call *call)
{
	for (unsigned node_index = 0; node_index < MAX_NODES; node_index++)
		if (proxy->nodes[node_index].open)
			proxy_send_frame(proxy, node_index, frame, call);
}

static void end_node_sessions(struct proxy *proxy, bool lost)
{
	struct session *local = proxy_local_session(proxy);

	/* FRAME_END arrives only later in this turn, and the client may reconnect before that. */
	if (local)
		session_release_client_id(local);
	proxy_consumers_free(proxy);
	send_to_open_nodes(proxy, &(struct frame){FRAME_END, .lost = lost}, NULL);
	memset(proxy->nodes, 0, sizeof(proxy->nodes));
	proxy->node_sessions_ended = true;
	proxy_wake(proxy);
}

static bool attempt_end(struct proxy *proxy, struct proxy_op *op)
{
	end_node_sessions(proxy, op->frame.lost);
	return true;
}

/* Ending is an operation too, so all that the client has sent before is carried out. */
void proxy_end(struct session *session, enum ending ending)
{
	struct proxy *proxy = proxy_of(session);

	if (proxy->ended)
		return;
	proxy->ended = true;
	pipeline_submit(proxy, &(struct proxy_op){.attempt = attempt_end,
						  .frame.lost = ending == ENDING_LOST});
}

void proxy_release(struct session *session)
{
	if (!session)
		return;
	proxy_of(session)->released = true;
	proxy_wake(proxy_of(session));
}

void proxy_terminate(struct proxy *proxy, const struct status *reason)
{
	if (!proxy->ended) {
		proxy->events->terminated(proxy->context, reason);
		proxy->ended = true;
	}
	if (!proxy->node_sessions_ended)
		end_node_sessions(proxy, false);
	pipeline_fail_all(proxy, reason);
	proxy_wake(proxy);
}

void proxy_free(struct proxy *proxy)
{
	proxy_consumers_free(proxy);
	proxy_txs_free(proxy);
	id_map_remove(&proxy->owner->by_id, proxy->id);
	link_remove(&proxy->link);
	link_remove(&proxy->ready_link);
	scheduler_cancel(&proxy_broker(proxy)->scheduler, &proxy->resume_sends);
	link_remove(&proxy->unrouted_link);
	id_map_free(&proxy->calls_by_number);
	principal_release(proxy->principal);
	blob_release(proxy->open_frame);
	free(proxy);
}

void proxy_run(struct proxy *proxy)
{
	struct membership *membership = proxy->owner->peers->membership;

	pipeline_run(proxy);
	if (proxy->must_send_addresses && !proxy->ended && proxy->events->nodes)
		proxy->events->nodes(proxy->context, buffer_string(&membership->plain_addresses),
				     buffer_string(&membership->secure_addresses));
	proxy->must_send_addresses = false;
	if (proxy->sends_paused && !proxy->ended && proxy_may_send((struct session *)proxy))
		proxy->events->resumed(proxy->context);
	if (proxy->released && proxy->node_sessions_ended && list_empty(&proxy->calls) &&
	    list_empty(&proxy->unordered_calls))
		proxy_free(proxy);
}

uint64_t proxy_id(const struct session *session)
{
	return proxy_of(session)->id;
}

int64_t proxy_now_ms(const struct session *session)
{
	return broker_now_ms(proxy_broker(proxy_of(session)));
}

void proxy_set_writable(struct session *session, bool writable)
{
	struct proxy *proxy = proxy_of(session);
	bool reopens = writable && !proxy->writable;

	proxy->writable = writable;
	for (unsigned node_index = 0; reopens && node_index < MAX_NODES; node_index++)
		proxy_reopen_window(proxy, node_index);
}

static bool attempt_on_open_nodes(struct proxy *proxy, struct proxy_op *op)
{
	send_to_open_nodes(proxy, &op->frame, op->call);
	return true;
}

/* The producer's destinations may have changed owner since it was declared. */
void proxy_close_producer(struct session *session, uint64_t number)
{
	if (!proxy_of(session)->ended)
		pipeline_submit(
			proxy_of(session),
			&(struct proxy_op){.attempt = attempt_on_open_nodes,
					   .frame = {FRAME_CLOSE_PRODUCER, .number = number}});
}

static bool attempt_drain(struct proxy *proxy, struct proxy_op *op)
{
	if (proxy->blocking_calls)
		return false;
	send_to_open_nodes(proxy, &op->frame, op->call);
	return true;
}

void proxy_drain(struct session *session, struct request *request)
{
	struct proxy *proxy = proxy_of(session);

	pipeline_submit(proxy, &(struct proxy_op){.attempt = attempt_drain,
						  .call = proxy_call_create(proxy, request),
						  .frame.type = FRAME_DRAIN});
}

void proxy_sync(struct broker *broker, struct session *session, struct request *request)
{
	struct proxy *proxy = proxy_of(session);

	if (proxy && !proxy->ended)
		pipeline_submit(proxy,
				&(struct proxy_op){.attempt = pipeline_no_op,
						   .call = proxy_call_create(proxy, request)});
	else
		broker_sync(broker, request);
}
