#include "cluster/node_session/node_session.h"

void leg_send(const struct leg *leg, struct frame *frame)
{
	frame->session = leg->session->id;
	peer_send(leg->peer, frame);
}

static void reply_free(struct reply *reply)
{
	if (reply->peer->cluster->fresh_reply == reply)
		reply->peer->cluster->fresh_reply = NULL;
	link_remove(&reply->link);
	free(reply->refusal);
	free(reply);
}

static void on_answer(struct request *request, const struct status *refusal)
{
	struct reply *reply = CONTAINER_OF(request, struct reply, request);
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

struct reply *reply_to(struct leg *leg, const struct frame *frame)
{
	if (!frame->call)
		return NULL;

	struct reply *reply = leg->cluster->fresh_reply = NEW(struct reply);

	reply->request.done = on_answer;
	reply->peer = leg->peer;
	reply->answer = (struct frame){FRAME_REPLY, frame->session, .call = frame->call};
	list_append(&leg->peer->replies, &reply->link);
	return reply;
}

void leg_answer(struct leg *leg, const struct frame *frame, const struct status *refusal)
{
	struct request *request = reply_request(reply_to(leg, frame));

	if (refusal)
		session_refuse(leg->session, request, refusal);
	else
		session_answer(leg->session, session_change_count(leg->session), request);
}

static void tell(struct leg *leg, enum frame_type type, const struct status *status)
{
	struct frame frame = {.type = type};

	frame_set_status(&frame, status);
	leg_send(leg, &frame);
}

/* Its session ends right after this, and events of that find it still there. */
static void retire(struct leg *leg)
{
	leg_stop_pages(leg);
	leg_close_outlets(leg);
	id_map_remove(&leg->cluster->legs, leg->session->id);
	list_move_last(&leg->cluster->ended_legs, &leg->link);
	leg->peer = NULL;
}

static void leg_end(struct leg *leg, enum ending ending)
{
	retire(leg);
	session_end(leg->session, ending);
}

void legs_sweep(struct cluster *cluster)
{
	for (struct leg *leg; (leg = list_take(&cluster->ended_legs, struct leg, link));) {
		leg_free_outlets(leg);
		list_each(stake, &leg->stakes, struct stake, link)
			stake_free(leg, stake);
		session_free(leg->session);
		free(leg);
	}
}

static void on_temporary(void *leg, struct address address, bool exists)
{
	leg_send(leg,
		 &(struct frame){FRAME_TEMPORARY_EVENT, FRAME_ADDRESS(address), .exists = exists});
}

static void on_refused(void *leg, const struct status *reason)
{
	tell(leg, FRAME_REFUSED, reason);
}

static void reopen_window(void *context)
{
	struct leg *leg = context;

	if (leg->taken_bytes >= WINDOW_STEP_BYTES && session_may_send(leg->session)) {
		leg_send(leg, &(struct frame){FRAME_SEND_WINDOW, .count = leg->taken_bytes});
		leg->taken_bytes = 0;
	}
}

static void on_terminated(void *leg, const struct status *reason)
{
	tell(leg, FRAME_TERMINATED, reason);
	retire(leg);
}

static const struct session_events events = {
	.deliver = leg_deliver,
	.exhausted = leg_exhausted,
	.temporary = on_temporary,
	.cancelled = leg_cancelled,
	.released = leg_released,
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

struct leg *leg_open(struct peer *peer, const struct frame *frame, struct principal *principal,
		     struct status *status)
{
	struct leg *leg = NEW(struct leg);
	struct session_spec spec = {
		.protocol = protocol_named(frame->protocol),
		.peer = frame->peer,
		.principal = principal,
		.client_id = frame->client_id,
		.events = &events,
		.context = leg,
		.identity = frame->identity,
		.resends = frame->resends,
		.resumes = frame->supersedes,
		.allows_shared_client_id = frame->allows_shared_client_id,
		.own_temporary_names = frame->own_temporary_names,
		.is_node_session = true,
		.remote_id = frame->session,
	};

	leg->session = session_open(peer->cluster->broker, &spec, status);
	if (!leg->session) {
		free(leg);
		return NULL;
	}
	leg->session->failover.resumes = frame->resumes;
	leg->cluster = peer->cluster;
	leg->peer = peer;
	list_init(&leg->outlets);
	list_init(&leg->closed_outlets);
	list_init(&leg->stakes);
	list_init(&leg->pages);
	list_append(&peer->legs, &leg->link);
	id_map_put(&peer->cluster->legs, leg->session->id, leg);
	return leg;
}

static void open_for_peer(struct peer *peer, const struct frame *frame)
{
	struct principal *principal = principal_create(frame->user, ROLE_APP);
	struct frame terminated = {FRAME_TERMINATED, .session = frame->session};
	struct status refusal;

	principal_decode(principal, frame->rights);
	if (!leg_open(peer, frame, principal, &refusal)) {
		frame_set_status(&terminated, &refusal);
		peer_send(peer, &terminated);
	}
	principal_release(principal);
}

static void change_rights(struct leg *leg, const struct frame *frame)
{
	principal_decode(leg->session->principal, frame->rights);
	session_recheck_rights(leg->session);
}

static void end(struct leg *leg, const struct frame *frame)
{
	leg_end(leg, frame->lost ? ENDING_LOST : ENDING_CLEAN);
}

static void drain(struct leg *leg, const struct frame *frame)
{
	leg->draining = true;
	session_set_writable(leg->session, false);
	session_drain(leg->session, reply_request(reply_to(leg, frame)));
}

static void synchronise(struct leg *leg, const struct frame *frame)
{
	leg_answer(leg, frame, NULL);
}

static void send_message(struct leg *leg, const struct frame *frame)
{
	struct send_spec spec = {frame_address(frame), .refuse_at_commit = frame->refuse_at_commit,
				 .refusal_fails_commit = frame->refusal_fails_commit,
				 .unconfirmed = frame->unconfirmed,
				 .send_id = {frame->producer, frame->number}};

	leg->session->cluster.consumes_elsewhere = frame->consumes;
	leg->taken_bytes += frame_weight(frame);
	if (leg_find_transaction(leg, frame, &spec.transaction)) {
		spec.message = memory_require(message_restore(frame->head, &frame->body));
		session_send(leg->session, &spec, reply_request(reply_to(leg, frame)));
		message_release(spec.message);
	}
	reopen_window(leg);
}

static void declare(struct leg *leg, const struct frame *frame)
{
	session_declare(leg->session, frame_address(frame), reply_request(reply_to(leg, frame)));
}

/* On other nodes than its own, a temporary destination is only a signpost. */
static void follow_temporary(struct leg *leg, const struct frame *frame)
{
	struct status unused;

	(frame->exists ? session_create_temporary
		       : session_delete_temporary)(leg->session, frame_address(frame), &unused);
	leg_answer(leg, frame, NULL);
}

static void watch(struct leg *leg, const struct frame *frame)
{
	session_watch_temporaries(leg->session, frame->exists);
}

static void delete_subscription(struct leg *leg, const struct frame *frame)
{
	session_delete_subscription(leg->session, frame->durable_name, frame->global,
				    reply_request(reply_to(leg, frame)));
}

static leg_handler *const handlers[FRAME_REPLY] = {
	[FRAME_RIGHTS] = change_rights,
	[FRAME_END] = end,
	[FRAME_DRAIN] = drain,
	[FRAME_SYNC] = synchronise,
	[FRAME_DELIVERY_WINDOW] = leg_received,
	[FRAME_SEND] = send_message,
	[FRAME_DECLARE] = declare,
	[FRAME_TEMPORARY] = follow_temporary,
	[FRAME_WATCH] = watch,
	[FRAME_BROWSE] = leg_browse,
	[FRAME_DELETE_SUBSCRIPTION] = delete_subscription,
	[FRAME_SUBSCRIBE] = leg_subscribe,
	[FRAME_DEMAND] = leg_want,
	[FRAME_LAST_SEEN] = leg_last_seen,
	[FRAME_RETRACT] = leg_retract,
	[FRAME_UNSUBSCRIBE] = leg_unsubscribe,
	[FRAME_SETTLE] = leg_settle,
	[FRAME_SETTLE_RANGE] = leg_settle_range,
	[FRAME_BEGIN] = leg_begin,
	[FRAME_COMMIT] = leg_commit,
	[FRAME_ROLLBACK] = leg_rollback,
	[FRAME_XA_START] = leg_xa_step,
	[FRAME_XA_ENLIST] = leg_xa_enlist,
	[FRAME_XA_END] = leg_xa_step,
	[FRAME_XA_PREPARE] = leg_xa_step,
	[FRAME_XA_COMMIT] = leg_xa_step,
	[FRAME_XA_ROLLBACK] = leg_xa_step,
	[FRAME_XA_FORGET] = leg_xa_step,
	[FRAME_XA_COLLECT] = leg_xa_collect,
};

/* A send, or a commit behind one, that the broker neither has answered nor has in its journal. */
static void tell_if_parked(struct leg *leg, const struct frame *frame)
{
	const struct reply *reply = leg->cluster->fresh_reply;

	if (reply && !link_listed(&reply->request.link) &&
	    !list_empty(&leg->session->flow.parked_sends))
		leg_send(leg, &(struct frame){FRAME_PARKED, .call = frame->call});
}

/* The proxy of a leg that has ended is about to hear why. */
void legs_take(struct peer *peer, const struct frame *frame)
{
	struct cluster *cluster = peer->cluster;
	struct leg *leg = id_map_get(&cluster->legs, frame->session);

	if (frame->type == FRAME_OPEN && !leg)
		open_for_peer(peer, frame);
	if (frame->type == FRAME_OPEN || !leg || leg->peer != peer)
		return;
	cluster->fresh_reply = NULL;
	handlers[frame->type](leg, frame);
	tell_if_parked(leg, frame);
}

/* Its client is not to blame, so neither are the messages that it held. */
void legs_lose_peer(struct peer *peer)
{
	for (struct leg *leg; (leg = list_first(&peer->legs, struct leg, link));)
		leg_end(leg, ENDING_CLEAN);
	peer->cluster->fresh_reply = NULL;
	list_each(reply, &peer->replies, struct reply, link) {
		request_abandon(&reply->request);
		reply_free(reply);
	}
}
