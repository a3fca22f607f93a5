/*
 * The links between this node and the others. Loop thread.
 *
 * Of two nodes, the one with the higher epoch connects. Frames on a link keep their order, and when
 * a link is lost, both ends give up all the work that depended on it. A node also has a loopback
 * link to itself, without a socket, so that local and remote work take the same path.
 */
#pragma once

#include "cluster/link/frame.h"
#include "cluster/membership/membership.h"
#include "cluster/membership/node_set.h"
#include "proto/connector.h"

/* The link to one node. The connection owns it, and frees it some time after `lost` is called. */
struct peer {
	struct peers *peers;
	struct transport *transport; /* NULL for the loopback link */
	bool sent_hello;
	bool joined; /* the handshake is complete, and the link has not been dropped */
	bool dropped;
	unsigned node_index;
	uint64_t epoch;
	struct buffer out; /* frames to be written at the end of the turn */

	/* Input that waits for a later turn, since the link has done a turn's worth of work. */
	struct buffer deferred;
	size_t deferred_from; /* the bytes before this have been handled */

	/* From the node's latest FRAME_SERVING. */
	slot_set serving;
	slot_set suspended; /* those that it served until its lease lapsed */
	bool draining;
};

/* The link layer's calls to the layers above it. */
struct peer_handlers {
	/* Gets every frame of a joined peer, also of unknown types. The frame borrows the input. */
	void (*received)(struct peer *peer, const struct frame *frame);

	/* Not called for the loopback link. At most one peer is joined at each node index. */
	void (*joined)(struct peer *peer);

	/* The peer has already left `by_index`, and frames that are sent to it are dropped. */
	void (*lost)(struct peer *peer);
};

/* The state of connecting to the node at one index. */
struct peer_connect {
	struct peers *peers;
	struct connect_request connect_request;
	bool active;
	int64_t retry_at_ms;
	uint64_t warned_epoch; /* a failure to reach this epoch has been logged; or 0 */
};

struct peers {
	const struct local_node *local;
	struct membership *membership;
	const struct peer_handlers *handlers;
	struct connector *connector;
	struct peer loopback;
	struct peer *by_index[MAX_NODES]; /* the joined peers, the loopback link included */
	struct peer_connect connects[MAX_NODES];
	struct connect_request acceptor;
};

/* Declares `each`, and visits every joined peer, the loopback link included. Do not `break`. */
#define peers_each(each, all)                                                     \
	for (unsigned each##_index = 0; each##_index < MAX_NODES; each##_index++) \
		for (struct peer * (each) = (all)->by_index[each##_index]; (each); (each) = NULL)

void peers_start(struct peers *peers, struct connector *connector);
void peers_free(struct peers *peers);

/* Accepts the links that other nodes open. */
struct connect_request *peers_acceptor(struct peers *peers);

/* Call after each lease poll. Drops the links of ended leases, and opens the missing ones. */
void peers_follow_membership(struct peers *peers);

/* The joined peer with that epoch, or NULL. */
struct peer *peers_find(const struct peers *peers, uint64_t epoch);

/* The nodes that are joined, this node included. */
node_set peers_linked_nodes(const struct peers *peers);

/* Queues a frame. It is discarded if the peer is NULL or dropped. */
void peer_send(struct peer *peer, const struct frame *frame);

/* Queues a frame for every joined peer but the loopback link. */
void peers_broadcast(struct peers *peers, const struct frame *frame);

/* Passes the frames that this node has sent to itself so far to the handlers. */
void peers_receive_loopback(struct peers *peers);

/* Call once in each turn. Continues with the input that each link has deferred. */
void peers_receive_deferred(struct peers *peers);
bool peers_have_deferred(const struct peers *peers);

/* Passes a heart-beat to each link's connection, ahead of the frames that this turn has queued. */
void peers_write_heart_beats(struct peers *peers);

/* Writes the queued frames to the sockets. Call only when the loopback link is empty. */
void peers_flush(struct peers *peers);

static inline bool peer_is_loopback(const struct peer *peer)
{
	return !peer->transport;
}
