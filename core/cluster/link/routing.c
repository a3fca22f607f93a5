#include "cluster/link/routing.h"

#include "broker/queue/destination.h"
#include "broker/queue/registry.h"

/* Another peer that claims the slot, or NULL. */
static const struct peer *other_claimant(const struct routing *routing, const struct peer *except,
					 unsigned slot)
{
	peers_each(peer, routing->peers)
		if (peer != except && peer->serving & slot_bit(slot))
			return peer;
	return NULL;
}

/* When two nodes claim a slot, the later claim wins: the earlier node has lost the slot since. */
void routing_update(struct routing *routing, struct peer *peer, slot_set slots)
{
	for (unsigned slot = 0; slot < SLOT_COUNT; slot++) {
		if (slots & ~peer->serving & slot_bit(slot))
			routing->by_slot[slot] = peer;
		else if (!(slots & slot_bit(slot)) && routing->by_slot[slot] == peer)
			routing->by_slot[slot] = other_claimant(routing, peer, slot);
	}
	peer->suspended = slots || peer->draining ? 0 : peer->suspended | peer->serving;
	peer->serving = slots;
	routing->superseded = 0;
	peers_each(other, routing->peers)
		for (unsigned slot = 0; slot < SLOT_COUNT; slot++)
			if ((other->serving | other->suspended) & slot_bit(slot) &&
			    routing->by_slot[slot] && routing->by_slot[slot] != other)
				routing->superseded |= node_bit(other->node_index);
}

static struct frame serving_frame(const struct peer *loopback)
{
	return (struct frame){FRAME_SERVING, .slots = loopback->serving,
			      .draining = loopback->draining};
}

bool routing_announce(struct routing *routing, slot_set slots)
{
	struct peer *loopback = &routing->peers->loopback;
	bool draining = routing->peers->local->draining;

	if (slots == loopback->serving && draining == loopback->draining)
		return false;
	loopback->draining = draining;
	routing_update(routing, loopback, slots);

	struct frame frame = serving_frame(loopback);

	peers_broadcast(routing->peers, &frame);
	return true;
}

void routing_on_peer_joined(const struct routing *routing, struct peer *peer)
{
	struct frame frame = serving_frame(&routing->peers->loopback);

	peer_send(peer, &frame);
}

/*
 * A temporary destination is served by the node of the session that created it. An unknown one is
 * routed to this node, whose broker then refuses the call.
 */
int routing_node_of_address(const struct routing *routing, struct address address)
{
	const struct local_node *local = routing->peers->local;
	const struct destination *found = registry_find_address(local->broker->registry, address);

	if (found && found->owner_session_id) {
		unsigned node_index = found->owner_session_id % MAX_NODES;

		return routing->peers->by_index[node_index] ? (int)node_index : -1;
	}
	if (address.temporary)
		return (int)local_node_index(local);
	return routing_node_of_slot(routing, slot_of(address.type, address.name));
}
