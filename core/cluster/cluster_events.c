/*
 * Passes the events of the lower layers (a lease poll, a frame, a peer that joins or is lost) to
 * the parts that need them. Loop thread. The order of the calls in a handler matters.
 */
#include "cluster/cluster_state.h"
#include "cluster/load_report.h"

/* While only the store is away, no slot has a route, and clients wait for as long as that lasts. */
static void retry_unrouted(struct cluster *cluster)
{
	struct status unused;
	bool store_is_away =
		cluster->local.lease_lapsed && cluster_accepts_clients(cluster, &unused);

	proxies_retry_unrouted(&cluster->proxies, store_is_away);
}

static struct cluster *cluster_of_keeper(struct lease_keeper *keeper)
{
	return CONTAINER_OF(keeper, struct cluster, lease_keeper);
}

static void on_tick(struct lease_keeper *keeper)
{
	struct cluster *cluster = cluster_of_keeper(keeper);

	load_report_send(&cluster->peers);
	retry_unrouted(cluster);
}

static void on_polled(struct lease_keeper *keeper, struct lease_changes changes)
{
	struct cluster *cluster = cluster_of_keeper(keeper);

	if (changes.has_new_epoch)
		rebalance_replan(&cluster->rebalance);
	if (changes.addresses_changed)
		proxies_on_addresses_changed(&cluster->proxies);
	peers_follow_membership(&cluster->peers);
	changelog_sync_advance(&cluster->changelog_sync);
	rebalance_wake(&cluster->rebalance);
	if (changes.acted)
		peers_broadcast(&cluster->peers, &(struct frame){.type = FRAME_POLL_NOW});
	cluster_finish_forget(cluster);
}

static void on_lapse_changed(struct lease_keeper *keeper)
{
	rebalance_announce(&cluster_of_keeper(keeper)->rebalance);
}

static bool next_transfer(struct lease_keeper *keeper, struct lease_poll *poll)
{
	return rebalance_next_transfer(&cluster_of_keeper(keeper)->rebalance, poll);
}

const struct lease_handlers cluster_lease_handlers = {
	.tick = on_tick,
	.polled = on_polled,
	.lapse_changed = on_lapse_changed,
	.next_transfer = next_transfer,
};

static struct cluster *cluster_of_peer(struct peer *peer)
{
	return CONTAINER_OF(peer->peers, struct cluster, peers);
}

static void receive_serving(struct cluster *cluster, struct peer *peer, const struct frame *frame)
{
	if (peer->draining != (bool)frame->draining)
		rebalance_replan(&cluster->rebalance);
	peer->draining = frame->draining;
	routing_update(&cluster->routing, peer, frame->slots);
	retry_unrouted(cluster);
}

static void on_frame(struct peer *peer, const struct frame *frame)
{
	struct cluster *cluster = cluster_of_peer(peer);

	switch (frame->type) {
	case FRAME_SERVING:
		receive_serving(cluster, peer, frame);
		break;
	case FRAME_POLL_NOW:
	case FRAME_CHANGELOG_ACK:
		changelog_sync_receive(&cluster->changelog_sync, peer, frame);
		break;
	case FRAME_BARRIER:
		/* The report precedes the ack, so a finished barrier implies current loads. */
		load_report_send(&cluster->peers);
		barriers_receive(&cluster->barriers, peer, frame);
		break;
	case FRAME_BARRIER_ACK:
		barriers_receive(&cluster->barriers, peer, frame);
		break;
	case FRAME_LOAD_REPORT:
		load_report_receive(&cluster->node_sessions, frame);
		break;
	case FRAME_RPC:
		if (cluster->rpc_channel)
			cluster->rpc_channel->receive(cluster->rpc_channel, peer->node_index,
						      frame->body);
		break;
	case FRAME_PREPARE:
	case FRAME_ABORT:
	case FRAME_REJOIN:
		participants_receive(&cluster->participants, peer, frame);
		break;
	case FRAME_VOTE:
		coordinator_receive_vote(&cluster->coordinator, peer, frame);
		break;
	default:
		if (frame_is_for_proxy(frame))
			proxies_receive(&cluster->proxies, peer, frame);
		else if (frame_is_for_node_session(frame))
			node_sessions_receive(&cluster->node_sessions, peer, frame);
		break;
	}
}

static void on_peer_joined(struct peer *peer)
{
	struct cluster *cluster = cluster_of_peer(peer);

	barriers_on_peer_joined(&cluster->barriers, peer);
	routing_on_peer_joined(&cluster->routing, peer);
	changelog_sync_on_peer_joined(&cluster->changelog_sync, peer);
	load_report_reset(cluster->local.broker);
	proxies_on_peer_joined(&cluster->proxies, peer);
	rebalance_replan(&cluster->rebalance);
}

/* The peer's work on this node is rolled back before anything that waited for the peer goes on. */
static void on_peer_lost(struct peer *peer)
{
	struct cluster *cluster = cluster_of_peer(peer);

	node_sessions_on_peer_lost(&cluster->node_sessions, peer);
	participants_on_peer_lost(&cluster->participants, peer);
	fencing_on_peer_lost(&cluster->fencing);
	coordinator_on_peer_lost(&cluster->coordinator, peer);
	routing_update(&cluster->routing, peer, 0);
	retry_unrouted(cluster);
	proxies_on_peer_lost(&cluster->proxies, peer);
	if (cluster->rpc_channel)
		cluster->rpc_channel->lost(cluster->rpc_channel, peer->node_index);
	changelog_sync_advance(&cluster->changelog_sync);
	barriers_complete(&cluster->barriers);
	rebalance_replan(&cluster->rebalance);
}

const struct peer_handlers cluster_peer_handlers = {
	.received = on_frame,
	.joined = on_peer_joined,
	.lost = on_peer_lost,
};

static void on_routes_changed(struct rebalance *rebalance)
{
	retry_unrouted(CONTAINER_OF(rebalance, struct cluster, rebalance));
}

static void on_slots_changed(struct rebalance *rebalance, slot_set slots)
{
	struct cluster *cluster = CONTAINER_OF(rebalance, struct cluster, rebalance);

	cluster->slots_changed(cluster->slots_changed_context, slots);
}

const struct rebalance_handlers cluster_rebalance_handlers = {
	.routes_changed = on_routes_changed,
	.slots_changed = on_slots_changed,
};
