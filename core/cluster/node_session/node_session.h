/*
 * A node session: one node's share of a client's session. Loop thread.
 *
 * A client has a proxy on the node that it is connected to (see proxy/proxy.h), and a node session
 * on each node that it uses, that one included. A node session makes the proxy's calls on an
 * ordinary session of its broker, and sends back the replies and events. All of them have the same
 * session id, which the proxy's node chooses.
 */
#pragma once

#include "broker/session/consumer.h"
#include "cluster/sync/barrier.h"

/* All the node sessions on this node. */
struct node_sessions {
	const struct local_node *local;
	struct peers *peers;
	struct barriers *barriers;
	struct id_map by_id;
	struct list by_node[MAX_NODES]; /* by the index of the proxy's node */
	struct list ended;              /* to be freed at the end of cluster_pump() */

	/* See node_reply.h. */
	struct list replies_by_node[MAX_NODES];
	struct node_reply *latest_reply; /* made for the current frame and not yet sent; or NULL */
};

struct node_session {
	struct link link; /* in `by_node`, or in `ended` */
	struct node_sessions *owner;
	struct peer *peer; /* the link to the proxy; NULL once the session has ended */
	struct session *session;
	bool draining;

	/* See link/flow_control.h. */
	size_t accepted_send_bytes; /* not yet given back to the proxy's window */
	size_t in_flight_delivery_bytes;

	struct id_map consumers_by_attachment;
	struct list consumers;
	struct list closed_consumers; /* kept while the broker's events may still point to them */
	struct name_map txs_by_key;
	struct list txs;
	struct list browses;
};

/* Handles one type of frame from the proxy. */
typedef void node_frame_handler(struct node_session *node_session, const struct frame *frame);

void node_sessions_init(struct node_sessions *node_sessions, struct barriers *barriers);

/* Every node session must have ended. */
void node_sessions_free(struct node_sessions *node_sessions);
void node_sessions_free_ended(struct node_sessions *node_sessions);

/* NULL if there is none with that session id, or if it has ended. */
static inline struct node_session *node_sessions_find(const struct node_sessions *node_sessions,
						      uint64_t session_id)
{
	return id_map_get(&node_sessions->by_id, session_id);
}

/* Handles a frame for which frame_is_for_node_session() is true. */
void node_sessions_receive(struct node_sessions *node_sessions, struct peer *peer,
			   const struct frame *frame);

/* Ends the node sessions of that peer's proxies, and abandons their replies. */
void node_sessions_on_peer_lost(struct node_sessions *node_sessions, const struct peer *peer);

/*
 * Opens a node session from a FRAME_OPEN, or returns NULL if the broker refuses. A proxy calls this
 * directly for its own node, so that it learns of a refusal at once and shares its principal.
 */
struct node_session *node_session_open(struct node_sessions *node_sessions, struct peer *peer,
				       const struct frame *frame, struct principal *principal,
				       struct status *status);

/* Sends a frame to the proxy, and fills in its `session`. */
void node_session_send_frame(const struct node_session *node_session, struct frame *frame);

/* Fills in a message and its entry, and sends the frame. */
void node_session_send_envelope(const struct node_session *node_session, struct frame *frame,
				const struct envelope *envelope);
