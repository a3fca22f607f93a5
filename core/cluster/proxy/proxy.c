/* A proxy's life, and the table of its calls. */
#include "cluster/proxy/proxy.h"

#include "base/fields.h"

struct session *proxy_home(const struct proxy *proxy)
{
	const struct leg *leg = id_map_get(&proxy->cluster->legs, proxy->id);

	return leg ? leg->session : NULL;
}

struct session *proxy_require_home(const struct proxy *proxy, struct status *status)
{
	struct session *home = proxy_home(proxy);

	if (!home)
		status_set(status, STATUS_UNAVAILABLE,
			   "The connection is being closed; connect again.");
	return home;
}

void proxy_wake(struct proxy *proxy)
{
	list_append_once(&proxy->cluster->woken_proxies, &proxy->woken);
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
void proxy_reach(struct proxy *proxy, unsigned node_index, bool supersedes)
{
	struct slice opening = blob_slice(proxy->opening);
	struct frame frame;

	if (proxy->limbs[node_index].open)
		return;
	proxy->limbs[node_index] = (struct limb){.open = true};
	frame_decode(&opening, &frame);
	frame.supersedes &= supersedes;
	send_rights(proxy, proxy->cluster->seats[node_index].peer, &frame);
	proxy_tell_temporaries(proxy, node_index);
}

static struct frame opening_of(const struct session_spec *spec)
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
	proxy->writable = proxy->owes_nodes = proxy->limbs[cluster->self.node_index].open = true;
	/* Tags go by the time, so those of an earlier connection are lower, to whichever node. */
	cluster->last_tag = MAX(cluster->last_tag, (uint64_t)broker_now_ms(cluster->broker) << 20);
	proxy->tags_from = cluster->last_tag + 1;
	list_init(&proxy->backlog);
	list_init(&proxy->calls);
	list_init(&proxy->calls_aside);
	list_init(&proxy->consumers);
	list_init(&proxy->loose_taps);
	list_init(&proxy->ventures);
	list_append(&cluster->proxies, &proxy->link);
	id_map_put(&cluster->proxies_by_id, id, proxy);
	return proxy;
}

/* Every node has a leg of each named session, so this node's own check covers the cluster. */
static struct session *open_proxy(struct broker *broker, const struct session_spec *spec,
				  struct status *status)
{
	struct cluster *cluster = broker->ownership.cluster;
	struct frame opening = opening_of(spec);
	struct buffer encoded = {0};

	const struct leg *leg =
		cluster_accepts_clients(cluster, status)
			? leg_open(&cluster->self, &opening, spec->principal, status)
			: NULL;

	if (!leg)
		return NULL;

	struct proxy *proxy = proxy_create(cluster, leg->session->id, spec);

	frame_encode(&opening, &encoded);
	proxy->opening = blob_create(buffer_slice(&encoded));
	buffer_free(&encoded);
	cluster_each_peer(peer, cluster) if (proxy->is_named)
		proxy_reach(proxy, peer->node_index, true);
	proxy_wake(proxy);
	return (struct session *)proxy;
}

static void send_to_all_legs(struct proxy *proxy, struct frame *frame, struct call *call)
{
	for (unsigned node_index = 0; node_index < MAX_NODES; node_index++)
		if (proxy->limbs[node_index].open)
			proxy_send(proxy, node_index, frame, call);
}

static void depart(struct proxy *proxy, bool lost)
{
	struct session *home = proxy_home(proxy);

	/* Its own leg hears of it only later in this turn, and the client may be back by then. */
	if (home)
		session_release_client_id(home);
	consumers_free(proxy);
	send_to_all_legs(proxy, &(struct frame){FRAME_END, .lost = lost}, NULL);
	memset(proxy->limbs, 0, sizeof(proxy->limbs));
	proxy->departed = true;
	proxy_wake(proxy);
}

static bool take_end(struct proxy *proxy, struct step *step)
{
	depart(proxy, step->frame.lost);
	return true;
}

/* What its client has sent before is still carried out. */
static void end_proxy(struct session *session, enum ending ending)
{
	struct proxy *proxy = proxy_of(session);

	if (proxy->ended)
		return;
	proxy->ended = true;
	proxy_step(proxy, &(struct step){take_end, .frame.lost = ending == ENDING_LOST});
}

static void free_proxy(struct session *session)
{
	if (!session)
		return;
	proxy_of(session)->abandoned = true;
	proxy_wake(proxy_of(session));
}

/* Its client learns of no outcome from here on, so all that it has not heard of is in doubt. */
void proxy_terminate(struct proxy *proxy, const struct status *reason)
{
	if (!proxy->ended) {
		proxy->events->terminated(proxy->context, reason);
		proxy->ended = true;
	}
	if (!proxy->departed)
		depart(proxy, false);
	steps_give_up(proxy, reason);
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
	consumers_free(proxy);
	ventures_free(proxy);
	id_map_remove(&proxy->cluster->proxies_by_id, proxy->id);
	link_remove(&proxy->link);
	link_remove(&proxy->woken);
	link_remove(&proxy->blocked);
	id_map_free(&proxy->calls_by_number);
	principal_release(proxy->principal);
	blob_release(proxy->opening);
	free(proxy);
}

void proxies_free(struct cluster *cluster)
{
	struct status reason;

	status_set(&reason, STATUS_UNAVAILABLE, "The broker has stopped.");
	list_each(proxy, &cluster->proxies, struct proxy, link) {
		steps_give_up(proxy, &reason);
		proxy_free(proxy);
	}
}

static void run(struct proxy *proxy)
{
	struct cluster *cluster = proxy->cluster;

	steps_run(proxy);
	if (proxy->owes_nodes && !proxy->ended && proxy->events->nodes)
		proxy->events->nodes(proxy->context, buffer_string(&cluster->plain_addresses),
				     buffer_string(&cluster->secure_addresses));
	proxy->owes_nodes = false;
	if (proxy->held_back && !proxy->ended && proxy_may_send((struct session *)proxy))
		proxy->events->resumed(proxy->context);
	if (proxy->abandoned && proxy->departed && list_empty(&proxy->calls) &&
	    list_empty(&proxy->calls_aside))
		proxy_free(proxy);
}

void proxies_run(struct cluster *cluster)
{
	for (struct proxy *proxy;
	     (proxy = list_take(&cluster->woken_proxies, struct proxy, woken));)
		run(proxy);
}

void proxies_take(struct peer *peer, const struct frame *frame)
{
	struct proxy *proxy = id_map_get(&peer->cluster->proxies_by_id, frame->session);
	struct status room;

	if (!proxy)
		return;

	struct limb *limb = &proxy->limbs[peer->node_index];

	if (frame->type == FRAME_REPLY || frame->type == FRAME_PARKED) {
		steps_take_answer(proxy, peer->node_index, frame);
	} else if (frame->type == FRAME_TERMINATED && frame->code) {
		proxy_terminate(proxy, frame_status(frame, &room));
	} else if (frame->type == FRAME_REFUSED && frame->code) {
		call_refuse(proxy, NULL, frame_status(frame, &room));
	} else if (frame->type == FRAME_SEND_WINDOW) {
		limb->untaken_bytes -= (uint32_t)MIN(frame->count, limb->untaken_bytes);
		proxy_wake(proxy);
	} else if (frame->type == FRAME_TEMPORARY_EVENT && !proxy->ended) {
		proxy->events->temporary(proxy->context, frame_address(frame), frame->exists);
	} else if (frame->type == FRAME_BROWSE_ITEM) {
		proxy_take_item(proxy, frame);
	} else if (frame->type == FRAME_XID) {
		fields_add_sized(&proxy->surveyed, frame->key);
	} else if (frame->type >= FRAME_DELIVER) {
		consumers_take(proxy, peer->node_index, frame);
	}
}

void proxies_gain_peer(struct peer *peer)
{
	list_each(proxy, &peer->cluster->proxies, struct proxy, link) {
		const struct session *home = proxy_home(proxy);

		if (proxy->ended || !home)
			continue;
		if (proxy->is_named || home->temporaries.ids.count)
			proxy_reach(proxy, peer->node_index, false);
		consumers_gain_seat(proxy, peer->node_index);
	}
}

/* A client that had nothing at stake on that node need not know. */
void proxies_lose_peer(struct peer *peer)
{
	struct status reason;

	status_set(&reason, STATUS_UNAVAILABLE,
		   "A node that this connection was using has gone; connect again.");
	list_each(proxy, &peer->cluster->proxies, struct proxy, link) {
		bool had_blind_sends = proxy->limbs[peer->node_index].has_blind_sends;

		proxy->limbs[peer->node_index] = (struct limb){0};
		if (!consumers_lose_seat(proxy, peer->node_index) || had_blind_sends ||
		    steps_await_seat(proxy, peer->node_index) ||
		    ventures_use_seat(proxy, peer->node_index))
			proxy_terminate(proxy, &reason);
		proxy_wake(proxy);
	}
}

void proxies_review_rights(struct cluster *cluster)
{
	if (cluster->rights_version == cluster->broker->ownership.rights_version)
		return;
	cluster->rights_version = cluster->broker->ownership.rights_version;
	list_each(proxy, &cluster->proxies, struct proxy, link) {
		cluster_each_peer(peer, cluster) if (peer->transport &&
						     proxy->limbs[peer->node_index].open)
			send_rights(proxy, peer, &(struct frame){.type = FRAME_RIGHTS});
	}
}

void proxies_tell_nodes(struct cluster *cluster)
{
	list_each(proxy, &cluster->proxies, struct proxy, link) {
		proxy->owes_nodes = true;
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

static bool take_drain(struct proxy *proxy, struct step *step)
{
	if (proxy->fences)
		return false;
	send_to_all_legs(proxy, &step->frame, step->call);
	return true;
}

static void drain(struct session *session, struct request *request)
{
	struct proxy *proxy = proxy_of(session);

	proxy_step(proxy, &(struct step){take_drain, call_always(proxy, request),
					 .frame.type = FRAME_DRAIN});
}

static void synchronise(struct broker *broker, struct session *session, struct request *request)
{
	struct proxy *proxy = proxy_of(session);

	if (proxy && !proxy->ended)
		proxy_step(proxy, &(struct step){step_pass, .call = call_always(proxy, request)});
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
	.set_rollback_only = proxy_doom,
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
