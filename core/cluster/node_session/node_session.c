#include "cluster/node_session/node_session.h"

#include "broker/services/service.h"
#include "cluster/link/flow_control.h"
#include "cluster/node_session/node_browse.h"
#include "cluster/node_session/node_consumer.h"
#include "cluster/node_session/node_mqtt.h"
#include "cluster/node_session/node_reply.h"
#include "cluster/node_session/node_tx.h"
#include "cluster/node_session/node_xa.h"

void node_session_send_frame(const struct node_session *node_session, struct frame *frame)
{
	frame->session = node_session->session->id;
	peer_send(node_session->peer, frame);
}

void node_session_send_envelope(const struct node_session *node_session, struct frame *frame,
				const struct envelope *envelope)
{
	struct buffer fields = {0};

	entry_row_encode(&(struct entry_row){.entry = *envelope->entry}, &fields);
	frame->id = envelope->entry->id;
	frame->fields = buffer_slice(&fields);
	frame->head = envelope->message->head;
	frame->body = envelope->message->content;
	frame->topic = envelope->destination.type == DESTINATION_TOPIC;
	frame->temporary = envelope->destination.temporary;
	frame->name = envelope->destination.name;
	node_session_send_frame(node_session, frame);
	buffer_free(&fields);
}

static void send_status(struct node_session *node_session, enum frame_type type,
			const struct status *status)
{
	struct frame frame = {.type = type};

	frame_set_status(&frame, status);
	node_session_send_frame(node_session, &frame);
}

/* The node session is freed only later, since ending the broker's session still raises events. */
static void mark_ended(struct node_session *node_session)
{
	node_browses_cancel(node_session);
	node_consumers_close(node_session);
	id_map_remove(&node_session->owner->by_id, node_session->session->id);
	list_move_last(&node_session->owner->ended, &node_session->link);
	node_session->peer = NULL;
}

static void end_node_session(struct node_session *node_session, enum ending ending)
{
	mark_ended(node_session);
	session_end(node_session->session, ending);
}

void node_sessions_free_ended(struct node_sessions *node_sessions)
{
	for (struct node_session *node_session;
	     (node_session = list_take(&node_sessions->ended, struct node_session, link));) {
		node_consumers_free(node_session);
		list_each(node_tx, &node_session->txs, struct node_tx, link)
			node_tx_free(node_session, node_tx);
		session_free(node_session->session);
		free(node_session);
	}
}

void node_sessions_init(struct node_sessions *node_sessions, struct barriers *barriers)
{
	*node_sessions = (struct node_sessions){
		.local = barriers->peers->local, .peers = barriers->peers, .barriers = barriers};
	for (unsigned node_index = 0; node_index < MAX_NODES; node_index++) {
		list_init(&node_sessions->by_node[node_index]);
		list_init(&node_sessions->replies_by_node[node_index]);
	}
	list_init(&node_sessions->ended);
}

void node_sessions_free(struct node_sessions *node_sessions)
{
	node_sessions_free_ended(node_sessions);
	id_map_free(&node_sessions->by_id);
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

static void reopen_send_window(void *context)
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
	.service_reply = node_consumer_on_service_reply,
	.resumed = reopen_send_window,
	.recalled = node_mqtt_on_recalled,
	.terminated = on_terminated,
};

/* Returns a static string, since a session never copies the name of its protocol. */
static const char *protocol_named(struct slice name)
{
	static const char *const names[] = {"openwire", "stomp", "amqp", "mqtt"};

	for (size_t i = 0; i < COUNT_OF(names); i++)
		if (slice_is(name, names[i]))
			return names[i];
	return "other";
}

struct node_session *node_session_open(struct node_sessions *node_sessions, struct peer *peer,
				       const struct frame *frame, struct principal *principal,
				       struct status *status)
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
		.declares_producers = frame->declares_producers,
		.is_mqtt = frame->is_mqtt,
		.is_node_session = true,
		.remote_id = frame->session,
	};

	node_session->session = session_open(node_sessions->local->broker, &spec, status);
	if (!node_session->session) {
		free(node_session);
		return NULL;
	}
	node_session->session->failover.resumes = frame->resumes;
	node_session->owner = node_sessions;
	node_session->peer = peer;
	list_init(&node_session->consumers);
	list_init(&node_session->closed_consumers);
	list_init(&node_session->txs);
	list_init(&node_session->browses);
	list_append(&node_sessions->by_node[peer->node_index], &node_session->link);
	id_map_put(&node_sessions->by_id, node_session->session->id, node_session);
	return node_session;
}

static void open_for_peer(struct node_sessions *node_sessions, struct peer *peer,
			  const struct frame *frame)
{
	struct principal *principal = principal_create(frame->user, ROLE_APP);
	struct frame terminated = {FRAME_TERMINATED, .session = frame->session};
	struct status refusal;

	principal_decode(principal, frame->rights);
	if (!node_session_open(node_sessions, peer, frame, principal, &refusal)) {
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
	session_drain(node_session->session, node_reply_request(node_session, frame));
}

static void synchronise(struct node_session *node_session, const struct frame *frame)
{
	node_reply_in_order(node_session, frame, NULL);
}

static void send_message(struct node_session *node_session, const struct frame *frame)
{
	struct send_spec spec = {.address = frame_address(frame),
				 .refuse_at_commit = frame->refuse_at_commit,
				 .refusal_fails_commit = frame->refusal_fails_commit,
				 .unconfirmed = frame->unconfirmed,
				 .packet_id = (uint16_t)frame->packet_id,
				 .send_id = {.producer = frame->producer, .number = frame->number}};

	node_session->session->cluster.consumes_elsewhere = frame->consumes;
	node_session->accepted_send_bytes += flow_control_cost(frame);
	if (node_tx_resolve(node_session, frame, &spec.transaction)) {
		if (spec.transaction)
			spec.transaction->is_implicit = frame->implicit_tx;
		spec.message = memory_require(message_restore(frame->head, &frame->body));
		session_send(node_session->session, &spec, node_reply_request(node_session, frame));
		message_release(spec.message);
	}
	reopen_send_window(node_session);
}

static void declare(struct node_session *node_session, const struct frame *frame)
{
	session_declare(node_session->session, frame_address(frame), frame->number,
			node_reply_request(node_session, frame));
}

static void close_producer(struct node_session *node_session, const struct frame *frame)
{
	session_close_producer(node_session->session, frame->number);
}

static void destroy(struct node_session *node_session, const struct frame *frame)
{
	session_destroy(node_session->session, frame_address(frame),
			node_reply_request(node_session, frame));
}

static void request_service(struct node_session *node_session, const struct frame *frame)
{
	struct message *message = memory_require(message_restore(frame->head, NULL));

	service_request(node_session->session, frame_address(frame), message,
			node_reply_request(node_session, frame));
	message_release(message);
}

/* Away from the proxy's node, a temporary destination is only a placeholder that routes to it. */
static void follow_temporary(struct node_session *node_session, const struct frame *frame)
{
	struct status unused;

	if (frame->exists)
		session_create_temporary(node_session->session, frame_address(frame), &unused);
	else
		session_delete_temporary(node_session->session, frame_address(frame), &unused);
	node_reply_in_order(node_session, frame, NULL);
}

static void watch(struct node_session *node_session, const struct frame *frame)
{
	session_watch_temporaries(node_session->session, frame->exists,
				  node_reply_request(node_session, frame));
}

static void delete_subscription(struct node_session *node_session, const struct frame *frame)
{
	session_delete_subscription(node_session->session, frame->durable_name, frame->global,
				    node_reply_request(node_session, frame));
}

static node_frame_handler *const handlers[FRAME_TYPE_COUNT] = {
	[FRAME_RIGHTS] = change_rights,
	[FRAME_END] = end,
	[FRAME_DRAIN] = drain,
	[FRAME_SYNC] = synchronise,
	[FRAME_DELIVERY_WINDOW] = node_consumers_reopen_window,
	[FRAME_SEND] = send_message,
	[FRAME_DECLARE] = declare,
	[FRAME_CLOSE_PRODUCER] = close_producer,
	[FRAME_DESTROY] = destroy,
	[FRAME_SERVICE] = request_service,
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
	[FRAME_MQTT_CONNECT] = node_mqtt_connect,
	[FRAME_MQTT_DELAY_WILL] = node_mqtt_delay_will,
	[FRAME_MQTT_SET_EXPIRY] = node_mqtt_set_expiry,
	[FRAME_MQTT_ADD_FILTER] = node_mqtt_change_filter,
	[FRAME_MQTT_REMOVE_FILTER] = node_mqtt_change_filter,
	[FRAME_MQTT_RELEASE] = node_mqtt_release,
	[FRAME_MQTT_NOTE_PACKET] = node_mqtt_note_packet,
	[FRAME_MQTT_ADOPT] = node_mqtt_adopt,
};

/*
 * Tells the proxy of a send that flow control has parked, or of a commit behind one, so that later
 * replies need not wait for it. Such a request is neither answered nor listed in the journal.
 */
static void report_if_parked(struct node_session *node_session, const struct frame *frame)
{
	const struct node_reply *reply = node_session->owner->latest_reply;

	if (reply && !link_listed(&reply->request.link) &&
	    !list_empty(&node_session->session->flow.parked_sends))
		node_session_send_frame(node_session,
					&(struct frame){FRAME_PARKED, .call = frame->call});
}

void node_sessions_receive(struct node_sessions *node_sessions, struct peer *peer,
			   const struct frame *frame)
{
	struct node_session *node_session = node_sessions_find(node_sessions, frame->session);

	if (frame->type == FRAME_OPEN && !node_session)
		open_for_peer(node_sessions, peer, frame);
	/* Frames for an ended session are ignored: FRAME_TERMINATED is on its way to the proxy. */
	if (frame->type == FRAME_OPEN || !node_session || node_session->peer != peer)
		return;
	node_sessions->latest_reply = NULL;
	handlers[frame->type](node_session, frame);
	report_if_parked(node_session, frame);
}

/* The clients have done nothing wrong, so no failure is counted for the messages that they held. */
void node_sessions_on_peer_lost(struct node_sessions *node_sessions, const struct peer *peer)
{
	for (struct node_session *node_session;
	     (node_session = list_first(&node_sessions->by_node[peer->node_index],
					struct node_session, link));)
		end_node_session(node_session, ENDING_CLEAN);
	node_replies_abandon(node_sessions, peer);
}
