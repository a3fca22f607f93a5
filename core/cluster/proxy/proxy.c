/* A proxy's life, and the table of its calls. */
#include "cluster/proxy/proxy.h"

#include "base/fields.h"

struct session *proxy_local_session(const struct proxy *proxy)
{
	const struct node_session *node_session = id_map_get(&proxy->cluster->legs, proxy->id);

	return node_session ? node_session->session : NULL;
}

struct session *proxy_require_local_session(const struct proxy *proxy, struct status *status)
{
	struct session *home = proxy_local_session(proxy);

	if (!home)
		status_set(status, STATUS_UNAVAILABLE,
			   "The connection is being closed; connect again.");
	return home;
}

void proxy_wake(struct proxy *proxy)
{
	list_append_once(&proxy->cluster->woken_proxies, &proxy->ready_link);
}

static void send_rights(struct proxy *proxy, struct peer *peer, struct frame *frame)
{
	struct buffer rights = {0};

	principal_encode(proxy->principal, &rights);
	frame->session = proxy->id;
	frame->rights = buffer_slice(&rights);
	peer_send(peer, frame);
	buffer_free(&rights);
}

/* Only a session that has just begun ends its predecessor. Later, that may be its successor. */
void proxy_open_node_session(struct proxy *proxy, unsigned node_index, bool supersedes)
{
	struct slice open_frame = blob_slice(proxy->open_frame);
	struct frame frame;

	if (proxy->nodes[node_index].open)
		return;
	proxy->nodes[node_index] = (struct proxy_node){.open = true};
	frame_decode(&open_frame, &frame);
	frame.supersedes &= supersedes;
	send_rights(proxy, proxy->cluster->seats[node_index].peer, &frame);
	announce_temporaries(proxy, node_index);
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
			      .own_temporary_names = spec->own_temporary_names};
}

static struct proxy *proxy_create(struct cluster *cluster, uint64_t id,
				  const struct session_spec *spec)
{
	struct proxy *proxy = NEW(struct proxy);

	proxy->cluster = cluster;
	proxy->id = id;
	proxy->events = spec->events;
	proxy->context = spec->context;
	proxy->principal = principal_retain(spec->principal);
	proxy->is_named = spec->client_id.length || spec->identity.length;
	proxy->writable = proxy->must_send_addresses = proxy->nodes[cluster->self.node_index].open =
		true;
	/* Tags go by the time, so those of an earlier connection are lower, to whichever node. */
	cluster->last_tag = MAX(cluster->last_tag, (uint64_t)broker_now_ms(cluster->broker) << 20);
	proxy->first_tag = cluster->last_tag + 1;
	list_init(&proxy->backlog);
	list_init(&proxy->calls);
	list_init(&proxy->unordered_calls);
	list_init(&proxy->consumers);
	list_init(&proxy->detached);
	list_init(&proxy->txs);
	list_append(&cluster->proxies, &proxy->link);
	id_map_put(&cluster->proxies_by_id, id, proxy);
	return proxy;
}

/* Every node has a leg of each named session, so this node's own check covers the cluster. */
static struct session *open_proxy(struct broker *broker, const struct session_spec *spec,
				  struct status *status)
{
	struct cluster *cluster = broker->ownership.cluster;
	struct frame open_frame = open_frame_of(spec);
	struct buffer encoded = {0};

	const struct node_session *node_session =
		cluster_accepts_clients(cluster, status)
			? node_session_open(&cluster->self, &open_frame, spec->principal, status)
			: NULL;

	if (!node_session)
		return NULL;

	struct proxy *proxy = proxy_create(cluster, node_session->session->id, spec);

	frame_encode(&open_frame, &encoded);
	proxy->open_frame = blob_create(buffer_slice(&encoded));
	buffer_free(&encoded);
	peers_each(peer, cluster) if (proxy->is_named)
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
	struct session *home = proxy_local_session(proxy);

	/* Its own leg hears of it only later in this turn, and the client may be back by then. */
	if (home)
		session_release_client_id(home);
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

/* What its client has sent before is still carried out. */
static void end_proxy(struct session *session, enum ending ending)
{
	struct proxy *proxy = proxy_of(session);

	if (proxy->ended)
		return;
	proxy->ended = true;
	pipeline_submit(proxy,
			&(struct proxy_op){attempt_end, .frame.lost = ending == ENDING_LOST});
}

static void free_proxy(struct session *session)
{
	if (!session)
		return;
	proxy_of(session)->released = true;
	proxy_wake(proxy_of(session));
}

/* Its client learns of no outcome from here on, so all that it has not heard of is in doubt. */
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

void proxies_terminate(struct cluster *cluster, const struct status *reason)
{
	list_each(proxy, &cluster->proxies, struct proxy, link)
		if (!proxy->ended)
			proxy_terminate(proxy, reason);
}

static void proxy_free(struct proxy *proxy)
{
	proxy_consumers_free(proxy);
	proxy_txs_free(proxy);
	id_map_remove(&proxy->cluster->proxies_by_id, proxy->id);
	link_remove(&proxy->link);
	link_remove(&proxy->ready_link);
	link_remove(&proxy->unrouted_link);
	id_map_free(&proxy->calls_by_number);
	principal_release(proxy->principal);
	blob_release(proxy->open_frame);
	free(proxy);
}

void proxies_free(struct cluster *cluster)
{
	struct status reason;

	status_set(&reason, STATUS_UNAVAILABLE, "The broker has stopped.");
	list_each(proxy, &cluster->proxies, struct proxy, link) {
		pipeline_fail_all(proxy, &reason);
		proxy_free(proxy);
	}
}

static void run(struct proxy *proxy)
{
	struct cluster *cluster = proxy->cluster;

	pipeline_run(proxy);
	if (proxy->must_send_addresses && !proxy->ended && proxy->events->nodes)
		proxy->events->nodes(proxy->context, buffer_string(&cluster->plain_addresses),
				     buffer_string(&cluster->secure_addresses));
	proxy->must_send_addresses = false;
	if (proxy->sends_paused && !proxy->ended && proxy_may_send((struct session *)proxy))
		proxy->events->resumed(proxy->context);
	if (proxy->released && proxy->node_sessions_ended && list_empty(&proxy->calls) &&
	    list_empty(&proxy->unordered_calls))
		proxy_free(proxy);
}

void proxies_run(struct cluster *cluster)
{
	for (struct proxy *proxy;
	     (proxy = list_take(&cluster->woken_proxies, struct proxy, ready_link));)
		run(proxy);
}

void proxies_receive(struct peer *peer, const struct frame *frame)
{
	struct proxy *proxy = id_map_get(&peer->cluster->proxies_by_id, frame->session);
	struct status storage;

	if (!proxy)
		return;

	struct proxy_node *node = &proxy->nodes[peer->node_index];

	if (frame->type == FRAME_REPLY || frame->type == FRAME_PARKED) {
		pipeline_receive_reply(proxy, peer->node_index, frame);
	} else if (frame->type == FRAME_TERMINATED && frame->code) {
		proxy_terminate(proxy, frame_status(frame, &storage));
	} else if (frame->type == FRAME_REFUSED && frame->code) {
		proxy_call_refuse(proxy, NULL, frame_status(frame, &storage));
	} else if (frame->type == FRAME_SEND_WINDOW) {
		node->in_flight_send_bytes -=
			(uint32_t)MIN(frame->count, node->in_flight_send_bytes);
		proxy_wake(proxy);
	} else if (frame->type == FRAME_TEMPORARY_EVENT && !proxy->ended) {
		proxy->events->temporary(proxy->context, frame_address(frame), frame->exists);
	} else if (frame->type == FRAME_BROWSE_ITEM) {
		proxy_browse_receive_item(proxy, frame);
	} else if (frame->type == FRAME_XID) {
		fields_add_sized(&proxy->recovered_xids, frame->key);
	} else if (frame->type >= FRAME_DELIVER) {
		proxy_consumers_receive(proxy, peer->node_index, frame);
	}
}

void proxies_on_peer_joined(struct peer *peer)
{
	list_each(proxy, &peer->cluster->proxies, struct proxy, link) {
		const struct session *home = proxy_local_session(proxy);

		if (proxy->ended || !home)
			continue;
		if (proxy->is_named || home->temporaries.ids.count)
			proxy_open_node_session(proxy, peer->node_index, false);
		proxy_consumers_on_node_joined(proxy, peer->node_index);
	}
}

/* A client that had nothing at stake on that node need not know. */
void proxies_on_peer_lost(struct peer *peer)
{
	struct status reason;

	status_set(&reason, STATUS_UNAVAILABLE,
		   "A node that this connection was using has gone; connect again.");
	list_each(proxy, &peer->cluster->proxies, struct proxy, link) {
		bool had_unconfirmed_sends = proxy->nodes[peer->node_index].has_unconfirmed_sends;

		proxy->nodes[peer->node_index] = (struct proxy_node){0};
		if (!proxy_consumers_on_node_lost(proxy, peer->node_index) ||
		    had_unconfirmed_sends || pipeline_awaits_node(proxy, peer->node_index) ||
		    proxy_txs_use_node(proxy, peer->node_index))
			proxy_terminate(proxy, &reason);
		proxy_wake(proxy);
	}
}

void proxies_propagate_rights(struct cluster *cluster)
{
	if (cluster->rights_version == cluster->broker->ownership.rights_version)
		return;
	cluster->rights_version = cluster->broker->ownership.rights_version;
	list_each(proxy, &cluster->proxies, struct proxy, link) {
		peers_each(peer,
			   cluster) if (peer->transport && proxy->nodes[peer->node_index].open)
			send_rights(proxy, peer, &(struct frame){.type = FRAME_RIGHTS});
	}
}

void proxies_on_addresses_changed(struct cluster *cluster)
{
	list_each(proxy, &cluster->proxies, struct proxy, link) {
		proxy->must_send_addresses = true;
		proxy_wake(proxy);
	}
}

static uint64_t id_of(const struct session *session)
{
	return proxy_of(session)->id;
}

static int64_t now_ms(const struct session *session)
{
	return broker_now_ms(proxy_of(session)->cluster->broker);
}

static void set_writable(struct session *session, bool writable)
{
	struct proxy *proxy = proxy_of(session);
	bool reopens = writable && !proxy->writable;

	proxy->writable = writable;
	for (unsigned node_index = 0; reopens && node_index < MAX_NODES; node_index++)
		proxy_reopen_window(proxy, node_index);
}

static bool attempt_drain(struct proxy *proxy, struct proxy_op *op)
{
	if (proxy->blocking_calls)
		return false;
	send_to_open_nodes(proxy, &op->frame, op->call);
	return true;
}

static void drain(struct session *session, struct request *request)
{
	struct proxy *proxy = proxy_of(session);

	pipeline_submit(proxy, &(struct proxy_op){attempt_drain, proxy_call_create(proxy, request),
						  .frame.type = FRAME_DRAIN});
}

static void synchronise(struct broker *broker, struct session *session, struct request *request)
{
	struct proxy *proxy = proxy_of(session);

	if (proxy && !proxy->ended)
		pipeline_submit(proxy, &(struct proxy_op){pipeline_no_op, .call = proxy_call_create(
										  proxy, request)});
	else
		broker_sync(broker, request);
}

const struct session_ops proxy_session_ops = {
	.identity = broker_identity,
	.open = open_proxy,
	.end = end_proxy,
	.free = free_proxy,
	.id = id_of,
	.now_ms = now_ms,
	.set_writable = set_writable,
	.drain = drain,
	.may_send = proxy_may_send,
	.send = proxy_send_message,
	.declare = proxy_declare,
	.create_temporary = proxy_create_temporary,
	.delete_temporary = proxy_delete_temporary,
	.watch_temporaries = proxy_watch_temporaries,
	.browse = proxy_browse,
	.cancel_browse = proxy_cancel_browse,
	.subscribe = proxy_subscribe,
	.unsubscribe = proxy_unsubscribe,
	.recall_subscription = proxy_recall_subscription,
	.delete_subscription = proxy_delete_subscription,
	.set_prefetch = proxy_set_prefetch,
	.pull = proxy_pull,
	.set_credit = proxy_set_credit,
	.note_last_seen = proxy_note_last_seen,
	.settle = proxy_settle,
	.settle_range = proxy_settle_range,
	.begin = proxy_begin,
	.commit = proxy_commit,
	.rollback = proxy_rollback,
	.set_rollback_only = proxy_set_rollback_only,
	.xa_start = proxy_xa_start,
	.xa_end = proxy_xa_end,
	.xa_transaction = proxy_xa_transaction,
	.xa_prepare = proxy_xa_prepare,
	.xa_commit = proxy_xa_commit,
	.xa_rollback = proxy_xa_rollback,
	.xa_forget = proxy_xa_forget,
	.xa_collect = proxy_xa_collect,
	.xa_recover = proxy_xa_recover,
	.sync = synchronise,
};
