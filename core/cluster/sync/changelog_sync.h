/*
 * Commits that wait for the other nodes to read the changelog. Loop thread.
 *
 * A batch that changes a shared record is done only once every linked node, this node included, has
 * applied that change. So a client that is told of a change finds it on whichever node it asks
 * next. Batches are done in the order in which they were committed.
 */
#pragma once

#include "cluster/link/peer.h"
#include "cluster/membership/lease_keeper.h"

/* Changelog numbers that concern one peer. */
struct changelog_progress {
	uint64_t applied;  /* the last that the peer has acknowledged */
	uint64_t ack_owed; /* the peer waits for this node to apply it; or 0 */
};

struct changelog_sync {
	struct peers *peers;
	struct lease_keeper *keeper;
	struct list commits; /* not yet done, oldest first */
	uint64_t published;  /* the highest changelog number that peers were asked to apply */
	struct changelog_progress by_node[MAX_NODES];
};

void changelog_sync_init(struct changelog_sync *sync, struct peers *peers,
			 struct lease_keeper *keeper);

/* Hands the batch to the store, and delays its `done` as described above. */
void changelog_sync_commit(struct changelog_sync *sync, struct batch *batch);

/* Handles FRAME_POLL_NOW and FRAME_CHANGELOG_ACK. */
void changelog_sync_receive(struct changelog_sync *sync, struct peer *peer,
			    const struct frame *frame);

void changelog_sync_on_peer_joined(struct changelog_sync *sync, struct peer *peer);

/* Sends the acks, and finishes the commits, that are due. Call it after a poll or a lost peer. */
void changelog_sync_advance(struct changelog_sync *sync);
