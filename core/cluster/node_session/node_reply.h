/*
 * Turns the broker's answer to a request into a FRAME_REPLY. Loop thread.
 * A reply can outlive its node session, as a request can outlive its session, but not its link.
 */
#pragma once

#include "cluster/node_session/node_session.h"

/* What a reply still waits for after the broker has answered. */
enum {
	REPLY_WAIT_FOR_STORE = 1 << 0,
	REPLY_WAIT_FOR_NODES = 1 << 1,  /* a barrier, so that frames to participants arrive first */
	REPLY_WAIT_IF_REFUSED = 1 << 2, /* for both of the above, but only after a refusal */
};

struct node_reply {
	struct request request;
	struct link link; /* in `replies_by_node` */
	struct node_sessions *owner;
	struct peer *peer;
	struct frame frame;
	bool read_only; /* the result of xa_prepare() */
	unsigned waits;
	struct status *refusal; /* a copy, kept during the waits */
};

/* NULL if the frame wants no reply. The reply frees itself once its request is answered. */
struct node_reply *node_reply_create(struct node_session *node_session, const struct frame *frame);

/* Creates a reply, and returns its request for a call to the broker. NULL if none is wanted. */
struct request *node_reply_request(struct node_session *node_session, const struct frame *frame);

/* Replies to a call that waits only for the session's earlier calls. `refusal` may be NULL. */
void node_reply_in_order(struct node_session *node_session, const struct frame *frame,
			 const struct status *refusal);

void node_replies_abandon(struct node_sessions *node_sessions, const struct peer *peer);
