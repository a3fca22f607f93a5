/* A cluster's life, its turn, and what it shows of itself. */
#include "broker/partition/outbox.h"
#include "cluster/state.h"

const char *const node_state_names[] = {"serving",     "draining", "drained",
					"unreachable", "down",     NULL};

struct cluster *cluster_create(const struct cluster_options *options)
{
	struct cluster *cluster = NEW(struct cluster);

	cluster->options = *options;
	cluster->lease_port = options->store->lease_port;
	cluster->lapsed = true;
	list_init(&cluster->forgetters);
	list_init(&cluster->shipments);
	list_init(&cluster->roll_calls);
	list_init(&cluster->balance.drains);
	list_init(&cluster->vote);
	list_init(&cluster->ended_legs);
	list_init(&cluster->proxies);
	list_init(&cluster->woken_proxies);
	list_init(&cluster->blocked_proxies);
	return cluster;
}

static void commit(struct journal *journal, struct batch *batch)
{
	barrier_commit(journal->ownership->cluster, batch);
}

const struct cluster_ops clustered_ops = {
	.session_ops = &proxy_session_ops,
	.commit = commit,
	.forward = outbox_send,
	.publish = outbox_publish,
	.prepare_participants = pacts_gather,
	.release_participants = pacts_dismiss,
};

void cluster_start(struct cluster *cluster, struct broker *broker, struct dialer *dialer)
{
	cluster->broker = broker;
	cluster->dialer = dialer;
	cluster->started_ms = broker_steady_ms(broker);
	cluster->changelog_number = broker->ownership.changelog_number;
	peers_start(cluster);
	balance_start(cluster);
	roster_start(cluster);
}

void cluster_stop(struct cluster *cluster)
{
	cluster->stopping = true;
}

bool cluster_is_idle(const struct cluster *cluster)
{
	return !cluster_has_work(cluster) && list_empty(&cluster->shipments) &&
	       !cluster->balance.adopting && !cluster->looking;
}

void cluster_free(struct cluster *cluster)
{
	if (!cluster)
		return;
	if (cluster->broker) {
		peers_stop(cluster);
		scheduler_cancel(&cluster->broker->scheduler, &cluster->tick);
		scheduler_cancel(&cluster->broker->scheduler, &cluster->balance.task);
	}
	proxies_free(cluster);
	node_sessions_free_ended(cluster);
	cluster->look.leases.items = cluster->leases.items;
	cluster->look.leases.count = cluster->leases.count;
	lease_poll_clear(&cluster->look);
	buffer_free(&cluster->plain_addresses);
	buffer_free(&cluster->secure_addresses);
	buffer_free(&cluster->self.out);
	id_map_free(&cluster->gatherings);
	id_map_free(&cluster->legs);
	id_map_free(&cluster->proxies_by_id);
	free(cluster);
}

void cluster_begin_turn(struct cluster *cluster)
{
	if (!cluster->broker)
		return;
	roster_review_lease(cluster);
	proxies_propagate_rights(cluster);
}

bool cluster_has_work(const struct cluster *cluster)
{
	return cluster->self.out.length || !list_empty(&cluster->woken_proxies);
}

void cluster_pump(struct cluster *cluster)
{
	while (cluster_has_work(cluster)) {
		struct buffer frames = cluster->self.out;

		cluster->self.out = (struct buffer){0};
		peer_receive(&cluster->self, buffer_slice(&frames));
		buffer_free(&frames);
		proxies_run(cluster);
	}
	node_sessions_free_ended(cluster);
}

void cluster_end_turn(struct cluster *cluster)
{
	cluster_pump(cluster);
	peers_each(peer, cluster)
	{
		if (peer->transport && peer->out.length)
			peer->transport->write(peer->transport, buffer_slice(&peer->out));
		peer->out.length = 0;
		if (peer->out.capacity > MIB)
			buffer_free(&peer->out);
	}
}

static bool lacks_link(const struct cluster *cluster, const struct lease_row *lease)
{
	return lease->live && !peers_find(cluster, lease->epoch);
}

bool cluster_has_joined(const struct cluster *cluster)
{
	if (cluster->lapsed)
		return false;
	array_each(lease, &cluster->leases)
		if (lacks_link(cluster, lease))
			return cluster_now_ms(cluster) - cluster->started_ms >
			       cluster->options.lease_ms;
	return true;
}

/* When the store is away from all, clients wait. A node that is cut off sends them elsewhere. */
bool cluster_accepts_clients(const struct cluster *cluster, struct status *status)
{
	bool has_company = false;

	if (cluster->draining)
		return status_fail(status, STATUS_UNAVAILABLE,
				   "This node is %s; connect to another.",
				   cluster->stopping ? "stopping" : "drained");
	array_each(lease, &cluster->leases)
		has_company |= lacks_link(cluster, lease);
	return !cluster->lapsed || !has_company ||
	       cluster_linked_nodes(cluster) != node_bit(cluster->lease_port->node_index) ||
	       status_fail(
		       status, STATUS_UNAVAILABLE,
		       "This node is cut off from its store and its cluster; connect to another.");
}

static enum node_state state_of(const struct cluster *cluster, const struct lease_row *lease)
{
	const struct peer *peer = peers_find(cluster, lease->epoch);

	if (!lease->live)
		return NODE_DOWN;
	if (!peer || (!peer->transport && cluster->lapsed))
		return NODE_UNREACHABLE;
	if (peer->draining)
		return lease->slots ? NODE_DRAINING : NODE_DRAINED;
	return NODE_SERVING;
}

bool cluster_view_node(const struct cluster *cluster, size_t index, struct node_view *view)
{
	if (index >= cluster->leases.count)
		return false;

	const struct lease_row *lease = &cluster->leases.items[index];
	const struct peer *peer = peers_find(cluster, lease->epoch);

	*view = (struct node_view){lease->name,
				   lease->node_index,
				   lease->epoch,
				   state_of(cluster, lease),
				   peer ? peer->serving : lease->slots,
				   node_info_decode(blob_slice(lease->node_info))};
	return true;
}

const char *cluster_node_name(const struct cluster *cluster, unsigned node_index)
{
	const struct lease_row *lease = roster_lease(cluster, node_index);

	return lease ? lease->name : "";
}

unsigned cluster_own_index(const struct cluster *cluster)
{
	return cluster->lease_port->node_index;
}

bool cluster_is_draining(const struct cluster *cluster)
{
	return cluster->draining;
}

struct slice cluster_addresses(const struct cluster *cluster, bool secure)
{
	return buffer_slice(secure ? &cluster->secure_addresses : &cluster->plain_addresses);
}

int cluster_route_slot(const struct cluster *cluster, unsigned slot)
{
	return cluster->servers[slot] ? (int)cluster->servers[slot]->node_index : -1;
}

/* Where a temporary destination is not known, this node says that it is gone. */
int cluster_route_address(const struct cluster *cluster, struct address address)
{
	const struct destination *found = registry_find_address(cluster->broker->registry, address);

	if (found && found->owner_session_id)
		return cluster->seats[found->owner_session_id % MAX_NODES].peer
			       ? (int)(found->owner_session_id % MAX_NODES)
			       : -1;
	if (address.temporary)
		return (int)cluster->lease_port->node_index;
	return cluster_route_slot(cluster, slot_of(address.type, address.name));
}

node_set cluster_linked_nodes(const struct cluster *cluster)
{
	node_set seats = 0;

	peers_each(peer, cluster) seats |= node_bit(peer->node_index);
	return seats;
}

int64_t cluster_route_timeout_ms(const struct cluster *cluster)
{
	return 5 * cluster->options.lease_ms;
}

void cluster_set_rpc_channel(struct cluster *cluster, struct rpc_channel *courier)
{
	cluster->courier = courier;
}

void cluster_send_rpc(struct cluster *cluster, unsigned node_index, struct slice bytes)
{
	peer_send(cluster->seats[node_index].peer, &(struct frame){FRAME_RPC, .body = bytes});
}
