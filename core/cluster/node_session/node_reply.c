#include "cluster/node_session/node_reply.h"

static void reply_free(struct node_reply *reply)
{
	if (reply->owner->latest_reply == reply)
		reply->owner->latest_reply = NULL;
	link_remove(&reply->link);
	free(reply->refusal);
	free(reply);
}

/* Runs once for the broker's answer, and once more after each wait. */
static void on_answer(struct request *request, const struct status *refusal)
{
	struct node_reply *reply = CONTAINER_OF(request, struct node_reply, request);
	unsigned waits = reply->waits;

	if (refusal && waits & REPLY_WAIT_IF_REFUSED)
		waits = REPLY_WAIT_FOR_STORE | REPLY_WAIT_FOR_NODES;
	if (refusal && waits)
		reply->refusal = memcpy(NEW(struct status), refusal, sizeof(*refusal));
	if (waits & REPLY_WAIT_FOR_STORE) {
		reply->waits = waits & REPLY_WAIT_FOR_NODES;
		broker_sync(reply->owner->local->broker, request);
	} else if (waits & REPLY_WAIT_FOR_NODES) {
		reply->waits = 0;
		barrier_start(reply->owner->barriers, request);
	} else {
		reply->frame.read_only = reply->read_only;
		frame_set_status(&reply->frame, reply->refusal ? reply->refusal : refusal);
		peer_send(reply->peer, &reply->frame);
		reply_free(reply);
	}
}

struct node_reply *node_reply_create(struct node_session *node_session, const struct frame *frame)
{
	if (!frame->call)
		return NULL;

	struct node_sessions *owner = node_session->owner;
	struct node_reply *reply = owner->latest_reply = NEW(struct node_reply);

	reply->request.done = on_answer;
	reply->owner = owner;
	reply->peer = node_session->peer;
	reply->frame = (struct frame){FRAME_REPLY, .session = frame->session, .call = frame->call};
	list_append(&owner->replies_by_node[reply->peer->node_index], &reply->link);
	return reply;
}

struct request *node_reply_request(struct node_session *node_session, const struct frame *frame)
{
	struct node_reply *reply = node_reply_create(node_session, frame);

	return reply ? &reply->request : NULL;
}

void node_reply_in_order(struct node_session *node_session, const struct frame *frame,
			 const struct status *refusal)
{
	struct session *session = node_session->session;
	struct request *request = node_reply_request(node_session, frame);

	if (refusal)
		session_refuse(session, request, refusal);
	else
		session_answer(session, session_change_count(session), request);
}

void node_replies_abandon(struct node_sessions *node_sessions, const struct peer *peer)
{
	node_sessions->latest_reply = NULL;
	list_each(reply, &node_sessions->replies_by_node[peer->node_index], struct node_reply,
		  link) {
		request_abandon(&reply->request);
		reply_free(reply);
	}
}
