/* The functions of cluster.h that describe nodes, and that drain, resume and forget them. */
#include "cluster/cluster_state.h"

const char *const node_state_names[] = {"serving",     "draining", "drained",
					"unreachable", "down",     NULL};

static bool has_unlinked_live_node(const struct cluster *cluster)
{
	array_each(lease, &cluster->membership.leases)
		if (lease->live && !peers_find(&cluster->peers, lease->epoch))
			return true;
	return false;
}

bool cluster_has_joined(const struct cluster *cluster)
{
	const struct local_node *local = &cluster->local;

	return !local->lease_lapsed &&
	       (!has_unlinked_live_node(cluster) ||
		local_node_now_ms(local) - cluster->started_ms > local->lease_ms);
}

/* A node that has lost only the store is not cut off: its peers may all have lost it too. */
static bool is_cut_off(const struct cluster *cluster)
{
	return cluster->local.lease_lapsed && has_unlinked_live_node(cluster) &&
	       cluster_linked_nodes(cluster) == node_bit(cluster_own_index(cluster));
}

bool cluster_accepts_clients(const struct cluster *cluster, struct status *status)
{
	if (cluster->local.draining)
		return status_fail(status, STATUS_UNAVAILABLE,
				   "This node is %s; connect to another.",
				   cluster->local.stopping ? "stopping" : "drained");
	if (is_cut_off(cluster))
		return status_fail(
			status, STATUS_UNAVAILABLE,
			"This node is cut off from its store and its cluster; connect to another.");
	return true;
}

static enum node_state state_of(const struct cluster *cluster, const struct lease_row *lease,
				const struct peer *peer)
{
	if (!lease->live)
		return NODE_DOWN;
	if (!peer || (peer_is_loopback(peer) && cluster->local.lease_lapsed))
		return NODE_UNREACHABLE;
	if (peer->draining)
		return lease->slots ? NODE_DRAINING : NODE_DRAINED;
	return NODE_SERVING;
}

bool cluster_view_node(const struct cluster *cluster, size_t position, struct node_view *view)
{
	if (position >= cluster->membership.leases.count)
		return false;

	const struct lease_row *lease = &cluster->membership.leases.items[position];
	const struct peer *peer = peers_find(&cluster->peers, lease->epoch);

	*view = (struct node_view){.name = lease->name,
				   .node_index = lease->node_index,
				   .epoch = lease->epoch,
				   .state = state_of(cluster, lease, peer),
				   .slots = peer ? peer->serving : lease->slots,
				   .info = node_info_decode(blob_slice(lease->node_info))};
	return true;
}

const char *cluster_node_name(const struct cluster *cluster, unsigned node_index)
{
	const struct lease_row *lease = membership_lease(&cluster->membership, node_index);

	return lease ? lease->name : "";
}

unsigned cluster_own_index(const struct cluster *cluster)
{
	return local_node_index(&cluster->local);
}

struct slice cluster_addresses(const struct cluster *cluster, bool secure)
{
	return buffer_slice(secure ? &cluster->membership.secure_addresses
				   : &cluster->membership.plain_addresses);
}

int cluster_route_slot(const struct cluster *cluster, unsigned slot)
{
	return routing_node_of_slot(&cluster->routing, slot);
}

int cluster_route_address(const struct cluster *cluster, struct address address)
{
	return routing_node_of_address(&cluster->routing, address);
}

int64_t cluster_route_timeout_ms(const struct cluster *cluster)
{
	return routing_timeout_ms(&cluster->routing);
}

node_set cluster_linked_nodes(const struct cluster *cluster)
{
	return peers_linked_nodes(&cluster->peers);
}

bool cluster_is_draining(const struct cluster *cluster)
{
	return cluster->local.draining;
}

bool cluster_can_transfer_slots(const struct cluster *cluster)
{
	return rebalance_has_new_owner(&cluster->rebalance);
}

void cluster_drain(struct cluster *cluster, struct request *request)
{
	struct status reason;

	cluster->local.draining = true;
	cluster_accepts_clients(cluster, &reason);
	proxies_terminate(&cluster->proxies, &reason);
	list_append(&cluster->rebalance.drain_requests, &request->link);
	rebalance_announce(&cluster->rebalance);
	rebalance_replan(&cluster->rebalance);
}

void cluster_resume(struct cluster *cluster)
{
	cluster->local.draining = false;
	rebalance_announce(&cluster->rebalance);
	rebalance_replan(&cluster->rebalance);
}

void cluster_forget(struct cluster *cluster, uint64_t epoch, struct request *request)
{
	struct lease_keeper *keeper = &cluster->lease_keeper;
	struct status refusal;

	if (keeper->forget_epoch && keeper->forget_epoch != epoch) {
		status_set(&refusal, STATUS_BUSY, "Another node is being forgotten; try again.");
		request->done(request, &refusal);
		return;
	}
	keeper->forget_epoch = epoch;
	list_append(&cluster->forget_requests, &request->link);
	lease_keeper_poll_soon(keeper);
}

void cluster_finish_forget(struct cluster *cluster)
{
	struct lease_keeper *keeper = &cluster->lease_keeper;

	if (!keeper->forget_epoch)
		return;
	array_each(lease, &cluster->membership.leases)
		if (lease->epoch == keeper->forget_epoch)
			return;
	keeper->forget_epoch = 0;
	peers_broadcast(&cluster->peers, &(struct frame){.type = FRAME_POLL_NOW});
	for (struct request *request;
	     (request = list_take(&cluster->forget_requests, struct request, link));)
		barrier_start(&cluster->barriers, request);
}
