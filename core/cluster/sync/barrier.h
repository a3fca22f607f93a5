/*
 * A round trip to every linked node, this node included. Loop thread.
 *
 * Links keep their order. So when a barrier completes, each node that is still linked has handled
 * all that this node sent it before, and this node has handled all that it sent before its ack.
 */
#pragma once

#include "cluster/link/peer.h"

struct barriers {
	struct peers *peers;
	uint64_t last_number;
	uint64_t acked[MAX_NODES]; /* the last barrier that each peer has acknowledged */
	struct list waiting;       /* of requests, oldest first; `batch` holds a barrier's number */
};

void barriers_init(struct barriers *barriers, struct peers *peers);

/* The request is never refused, and never answered before this returns. */
void barrier_start(struct barriers *barriers, struct request *request);

/* Handles FRAME_BARRIER and FRAME_BARRIER_ACK. */
void barriers_receive(struct barriers *barriers, struct peer *peer, const struct frame *frame);

void barriers_on_peer_joined(struct barriers *barriers, const struct peer *peer);

/* Answers the barriers that wait for no linked node. Call it when a peer is lost. */
void barriers_complete(struct barriers *barriers);
