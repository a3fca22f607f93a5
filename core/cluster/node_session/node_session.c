#include "cluster/node_session/node_session.h"

void node_session_send_frame(const struct node_session *node_session, struct frame *frame)
{
	frame->session = node_session->session->id;
	peer_send(node_session->peer, frame);
}

static void reply_free(struct node_reply *reply)
{
	if (reply->peer->cluster->fresh_reply == reply)
		reply->peer->cluster->fresh_reply = NULL;
	link_remove(&reply->link);
	free(reply->refusal);
	free(reply);
}

static void on_answer(struct request *request, const struct status *refusal)
{
	struct node_reply *reply = CONTAINER_OF(request, struct node_reply, request);
	unsigned waits = reply->waits;

	if (refusal && waits & WAIT_IF_REFUSED)
		waits = WAIT_FOR_STORE | WAIT_FOR_NODES;
	if (refusal && waits)
		reply->refusal = memcpy(NEW(struct status), refusal, sizeof(*refusal));
	if (waits & WAIT_FOR_STORE) {
		reply->waits = waits & WAIT_FOR_NODES;
		broker_sync(reply->peer->cluster->broker, request);
	} else if (waits & WAIT_FOR_NODES) {
		reply->waits = 0;
		cluster_barrier(reply->peer->cluster, request);
	} else {
		reply->answer.read_only = reply->read_only;
		frame_set_status(&reply->answer, reply->refusal ? reply->refusal : refusal);
		peer_send(reply->peer, &reply->answer);
		reply_free(reply);
	}
}

struct node_reply *node_reply_create(struct node_session *node_session, const struct frame *frame)
{
	if (!frame->call)
		return NULL;

	struct node_reply *reply = node_session->cluster->fresh_reply = NEW(struct node_reply);

	reply->request.done = on_answer;
	reply->peer = node_session->peer;
	reply->answer = (struct frame){FRAME_REPLY, frame->session, .call = frame->call};
	list_append(&node_session->peer->replies, &reply->link);
	return reply;
}

void node_session_reply(struct node_session *node_session, const struct frame *frame,
			const struct status *refusal)
{
	struct request *request = node_reply_request(node_reply_create(node_session, frame));

	if (refusal)
		session_refuse(node_session->session, request, refusal);
	else
		session_answer(node_session->session, session_change_count(node_session->session),
			       request);
}

static void send_status(struct node_session *node_session, enum frame_type type,
			const struct status *status)
{
	struct frame frame = {.type = type};

	frame_set_status(&frame, status);
	node_session_send_frame(node_session, &frame);
}

/* Its session ends right after this, and events of that find it still there. */
static void mark_ended(struct node_session *node_session)
{
	node_browses_cancel(node_session);
	node_consumers_close(node_session);
	id_map_remove(&node_session->cluster->legs, node_session->session->id);
	list_move_last(&node_session->cluster->ended_legs, &node_session->link);
	node_session->peer = NULL;
}

static void end_node_session(struct node_session *node_session, enum ending ending)
{
	mark_ended(node_session);
	session_end(node_session->session, ending);
}

void node_sessions_free_ended(struct cluster *cluster)
{
	for (struct node_session *node_session;
	     (node_session = list_take(&cluster->ended_legs, struct node_session, link));) {
		node_consumers_free(node_session);
		list_each(node_tx, &node_session->txs, struct node_tx, link)
			node_tx_free(node_session, node_tx);
		session_free(node_session->session);
		free(node_session);
	}
}

static void on_temporary(void *node_session, struct address address, bool exists)
{
	node_session_send_frame(
		node_session,
		&(struct frame){FRAME_TEMPORARY_EVENT, FRAME_ADDRESS(address), .exists = exists});
}

static void on_refused(void *node_session, const struct status *reason)
{
	send_status(node_session, FRAME_REFUSED, reason);
}

static void reopen_window(void *context)
{
	struct node_session *node_session = context;

	if (node_session->accepted_send_bytes >= WINDOW_STEP_BYTES &&
	    session_may_send(node_session->session)) {
		node_session_send_frame(
			node_session, &(struct frame){FRAME_SEND_WINDOW,
						      .count = node_session->accepted_send_bytes});
		node_session->accepted_send_bytes = 0;
	}
}

static void on_terminated(void *node_session, const struct status *reason)
{
	send_status(node_session, FRAME_TERMINATED, reason);
	mark_ended(node_session);
}

static const struct session_events events = {
	.deliver = node_consumer_on_deliver,
	.exhausted = node_consumer_on_exhausted,
	.temporary = on_temporary,
	.cancelled = node_consumer_on_cancelled,
	.released = node_consumer_on_released,
	.refused = on_refused,
	.resumed = reopen_window,
	.terminated = on_terminated,
};

/* A session borrows the name of its protocol for good. */
static const char *protocol_named(struct slice name)
{
	static const char *const names[] = {"openwire", "stomp", "amqp"};

	for (size_t i = 0; i < COUNT_OF(names); i++)
		if (slice_is(name, names[i]))
			return names[i];
	return "other";
}

struct node_session *node_session_open(struct peer *peer, const struct frame *frame,
				       struct principal *principal, struct status *status)
{
	struct node_session *node_session = NEW(struct node_session);
	struct session_spec spec = {
		.protocol = protocol_named(frame->protocol),
		.peer = frame->peer,
		.principal = principal,
		.client_id = frame->client_id,
		.events = &events,
		.context = node_session,
		.identity = frame->identity,
		.resends = frame->resends,
		.resumes = frame->supersedes,
		.allows_shared_client_id = frame->allows_shared_client_id,
		.own_temporary_names = frame->own_temporary_names,
		.is_node_session = true,
		.remote_id = frame->session,
	};

	node_session->session = session_open(peer->cluster->broker, &spec, status);
	if (!node_session->session) {
		free(node_session);
		return NULL;
	}
	node_session->session->failover.resumes = frame->resumes;
	node_session->cluster = peer->cluster;
	node_session->peer = peer;
	list_init(&node_session->consumers);
	list_init(&node_session->closed_consumers);
	list_init(&node_session->txs);
	list_init(&node_session->browses);
	list_append(&peer->legs, &node_session->link);
	id_map_put(&peer->cluster->legs, node_session->session->id, node_session);
	return node_session;
}

static void open_for_peer(struct peer *peer, const struct frame *frame)
{
	struct principal *principal = principal_create(frame->user, ROLE_APP);
	struct frame terminated = {FRAME_TERMINATED, .session = frame->session};
	struct status refusal;

	principal_decode(principal, frame->rights);
	if (!node_session_open(peer, frame, principal, &refusal)) {
		frame_set_status(&terminated, &refusal);
		peer_send(peer, &terminated);
	}
	principal_release(principal);
}

static void change_rights(struct node_session *node_session, const struct frame *frame)
{
	principal_decode(node_session->session->principal, frame->rights);
	session_recheck_rights(node_session->session);
}

static void end(struct node_session *node_session, const struct frame *frame)
{
	end_node_session(node_session, frame->lost ? ENDING_LOST : ENDING_CLEAN);
}

static void drain(struct node_session *node_session, const struct frame *frame)
{
	node_session->draining = true;
	session_set_writable(node_session->session, false);
	session_drain(node_session->session,
		      node_reply_request(node_reply_create(node_session, frame)));
}

static void synchronise(struct node_session *node_session, const struct frame *frame)
{
	node_session_reply(node_session, frame, NULL);
}

static void send_message(struct node_session *node_session, const struct frame *frame)
{
	struct send_spec spec = {frame_address(frame), .refuse_at_commit = frame->refuse_at_commit,
				 .refusal_fails_commit = frame->refusal_fails_commit,
				 .unconfirmed = frame->unconfirmed,
				 .send_id = {frame->producer, frame->number}};

	node_session->session->cluster.consumes_elsewhere = frame->consumes;
	node_session->accepted_send_bytes += flow_control_cost(frame);
	if (node_tx_resolve(node_session, frame, &spec.transaction)) {
		spec.message = memory_require(message_restore(frame->head, &frame->body));
		session_send(node_session->session, &spec,
			     node_reply_request(node_reply_create(node_session, frame)));
		message_release(spec.message);
	}
	reopen_window(node_session);
}

static void declare(struct node_session *node_session, const struct frame *frame)
{
	session_declare(node_session->session, frame_address(frame),
			node_reply_request(node_reply_create(node_session, frame)));
}

/* On other nodes than its own, a temporary destination is only a signpost. */
static void follow_temporary(struct node_session *node_session, const struct frame *frame)
{
	struct status unused;

	(frame->exists ? session_create_temporary : session_delete_temporary)(
		node_session->session, frame_address(frame), &unused);
	node_session_reply(node_session, frame, NULL);
}

static void watch(struct node_session *node_session, const struct frame *frame)
{
	session_watch_temporaries(node_session->session, frame->exists);
}

static void delete_subscription(struct node_session *node_session, const struct frame *frame)
{
	session_delete_subscription(node_session->session, frame->durable_name, frame->global,
				    node_reply_request(node_reply_create(node_session, frame)));
}

static node_frame_handler *const handlers[FRAME_REPLY] = {
	[FRAME_RIGHTS] = change_rights,
	[FRAME_END] = end,
	[FRAME_DRAIN] = drain,
	[FRAME_SYNC] = synchronise,
	[FRAME_DELIVERY_WINDOW] = node_consumers_reopen_window,
	[FRAME_SEND] = send_message,
	[FRAME_DECLARE] = declare,
	[FRAME_TEMPORARY] = follow_temporary,
	[FRAME_WATCH] = watch,
	[FRAME_BROWSE] = node_browse_start,
	[FRAME_DELETE_SUBSCRIPTION] = delete_subscription,
	[FRAME_SUBSCRIBE] = node_consumer_subscribe,
	[FRAME_DEMAND] = node_consumer_set_demand,
	[FRAME_LAST_SEEN] = node_consumer_note_last_seen,
	[FRAME_RETRACT] = node_consumer_retract,
	[FRAME_UNSUBSCRIBE] = node_consumer_unsubscribe,
	[FRAME_SETTLE] = node_consumer_settle,
	[FRAME_SETTLE_RANGE] = node_consumer_settle_range,
	[FRAME_BEGIN] = node_tx_begin,
	[FRAME_COMMIT] = node_tx_commit,
	[FRAME_ROLLBACK] = node_tx_rollback,
	[FRAME_XA_START] = node_xa_command,
	[FRAME_XA_ENLIST] = node_xa_enlist,
	[FRAME_XA_END] = node_xa_command,
	[FRAME_XA_PREPARE] = node_xa_command,
	[FRAME_XA_COMMIT] = node_xa_command,
	[FRAME_XA_ROLLBACK] = node_xa_command,
	[FRAME_XA_FORGET] = node_xa_command,
	[FRAME_XA_COLLECT] = node_xa_collect,
};

/* A send, or a commit behind one, that the broker neither has answered nor has in its journal. */
static void report_if_parked(struct node_session *node_session, const struct frame *frame)
{
	const struct node_reply *reply = node_session->cluster->fresh_reply;

	if (reply && !link_listed(&reply->request.link) &&
	    !list_empty(&node_session->session->flow.parked_sends))
		node_session_send_frame(node_session,
					&(struct frame){FRAME_PARKED, .call = frame->call});
}

/* The proxy of a leg that has ended is about to hear why. */
void node_sessions_receive(struct peer *peer, const struct frame *frame)
{
	struct cluster *cluster = peer->cluster;
	struct node_session *node_session = id_map_get(&cluster->legs, frame->session);

	if (frame->type == FRAME_OPEN && !node_session)
		open_for_peer(peer, frame);
	if (frame->type == FRAME_OPEN || !node_session || node_session->peer != peer)
		return;
	cluster->fresh_reply = NULL;
	handlers[frame->type](node_session, frame);
	report_if_parked(node_session, frame);
}

/* Its client is not to blame, so neither are the messages that it held. */
void node_sessions_on_peer_lost(struct peer *peer)
{
	for (struct node_session *node_session;
	     (node_session = list_first(&peer->legs, struct node_session, link));)
		end_node_session(node_session, ENDING_CLEAN);
	peer->cluster->fresh_reply = NULL;
	list_each(reply, &peer->replies, struct node_reply, link) {
		request_abandon(&reply->request);
		reply_free(reply);
	}
}
