/*
 * Which node takes the calls for each slot. Loop thread.
 *
 * The table follows what linked nodes announce in FRAME_SERVING, not what the store says they own.
 * So a slot has no route while its owner is loading it, transferring it, or unreachable.
 */
#pragma once

#include "cluster/link/peer.h"
#include "cluster/membership/node_set.h"

struct routing {
	struct peers *peers;
	const struct peer *by_slot[SLOT_COUNT];

	/*
	 * Nodes that have not given up a slot which another serves. Their links are probably dead,
	 * or their leases revoked, so what they have not confirmed may be lost.
	 */
	node_set superseded;
};

/* Records the slots that a peer serves. Call it with no slots when the peer is lost. */
void routing_update(struct routing *routing, struct peer *peer, slot_set slots);

/* Sets this node's own slots, and tells the other nodes. False if nothing has changed. */
bool routing_announce(struct routing *routing, slot_set slots);

/* Sends this node's slots to a peer that has just joined. */
void routing_on_peer_joined(const struct routing *routing, struct peer *peer);

/* The index of the node that serves the slot, or -1 if there is no route. */
static inline int routing_node_of_slot(const struct routing *routing, unsigned slot)
{
	return routing->by_slot[slot] ? (int)routing->by_slot[slot]->node_index : -1;
}

/* The index of the node that serves the destination, or -1 if there is no route. */
int routing_node_of_address(const struct routing *routing, struct address address);

/* How long a call waits for a route: several times as long as a takeover needs. */
static inline int64_t routing_timeout_ms(const struct routing *routing)
{
	return 5 * routing->peers->local->lease_ms;
}
