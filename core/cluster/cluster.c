/* Builds a cluster from its parts, and runs them in each turn of the loop. */
#include "cluster/cluster_state.h"

struct cluster *cluster_create(const struct cluster_options *options)
{
	struct cluster *cluster = NEW(struct cluster);

	cluster->local = (struct local_node){.store = options->store,
					     .lease_port = options->store->lease_port,
					     .log = options->log,
					     .lease_ms = options->lease_ms,
					     .lease_lapsed = true};
	cluster->membership.local = &cluster->local;
	cluster->lease_keeper = (struct lease_keeper){.local = &cluster->local,
						      .membership = &cluster->membership,
						      .handlers = &cluster_lease_handlers};
	cluster->peers = (struct peers){.local = &cluster->local,
					.membership = &cluster->membership,
					.handlers = &cluster_peer_handlers};
	cluster->routing.peers = &cluster->peers;
	changelog_sync_init(&cluster->changelog_sync, &cluster->peers, &cluster->lease_keeper);
	barriers_init(&cluster->barriers, &cluster->peers);
	node_sessions_init(&cluster->node_sessions, &cluster->barriers);
	cluster->fencing = (struct fencing){.local = &cluster->local,
					    .changelog_sync = &cluster->changelog_sync};
	cluster->participants = (struct participants){.node_sessions = &cluster->node_sessions,
						      .fencing = &cluster->fencing};
	coordinator_init(&cluster->coordinator, &cluster->changelog_sync);
	proxies_init(&cluster->proxies, &cluster->routing, &cluster->node_sessions);
	cluster->rebalance = (struct rebalance){.local = &cluster->local,
						.membership = &cluster->membership,
						.keeper = &cluster->lease_keeper,
						.routing = &cluster->routing,
						.barriers = &cluster->barriers,
						.handlers = &cluster_rebalance_handlers};
	list_init(&cluster->rebalance.drain_requests);
	list_init(&cluster->forget_requests);
	cluster->slots_changed = options->slots_changed;
	cluster->slots_changed_context = options->context;
	return cluster;
}

void cluster_start(struct cluster *cluster, struct broker *broker, struct connector *connector)
{
	cluster->local.broker = broker;
	cluster->started_ms = local_node_now_ms(&cluster->local);
	peers_start(&cluster->peers, connector);
	rebalance_start(&cluster->rebalance);
	lease_keeper_start(&cluster->lease_keeper);
}

void cluster_stop(struct cluster *cluster)
{
	cluster->local.stopping = true;
}

bool cluster_is_idle(const struct cluster *cluster)
{
	return !cluster_has_work(cluster) && list_empty(&cluster->changelog_sync.commits) &&
	       !cluster->rebalance.loading && !cluster->lease_keeper.polling &&
	       !cluster->lease_keeper.extra_renewals;
}

void cluster_free(struct cluster *cluster)
{
	if (!cluster)
		return;
	if (cluster->local.broker) {
		node_sessions_on_peer_lost(&cluster->node_sessions, &cluster->peers.loopback);
		lease_keeper_stop(&cluster->lease_keeper);
		rebalance_stop(&cluster->rebalance);
	}
	proxies_free(&cluster->proxies);
	node_sessions_free(&cluster->node_sessions);
	coordinator_free(&cluster->coordinator);
	peers_free(&cluster->peers);
	membership_free(&cluster->membership);
	free(cluster);
}

struct connect_request *cluster_link_acceptor(struct cluster *cluster)
{
	return peers_acceptor(&cluster->peers);
}

void cluster_begin_turn(struct cluster *cluster)
{
	if (!cluster->local.broker)
		return;
	lease_keeper_check_lapse(&cluster->lease_keeper);
	proxies_propagate_rights(&cluster->proxies);
	peers_receive_deferred(&cluster->peers);
}

static bool has_local_work(const struct cluster *cluster)
{
	return cluster->peers.loopback.out.length || !list_empty(&cluster->proxies.ready);
}

bool cluster_has_work(const struct cluster *cluster)
{
	return has_local_work(cluster) || peers_have_deferred(&cluster->peers) ||
	       send_budget_has_waiters(&cluster->proxies.local_sends);
}

void cluster_pump(struct cluster *cluster)
{
	while (has_local_work(cluster)) {
		peers_receive_loopback(&cluster->peers);
		proxies_run(&cluster->proxies);
	}
	node_sessions_free_ended(&cluster->node_sessions);
	if (cluster->local.broker)
		send_budget_renew(&cluster->proxies.local_sends, &cluster->local.broker->scheduler);
}

void cluster_end_turn(struct cluster *cluster)
{
	cluster_pump(cluster);
	peers_flush(&cluster->peers);
}

bool cluster_keep_alive(struct cluster *cluster, int64_t now_ms)
{
	if (!cluster->local.broker || !lease_keeper_renew_in_turn(&cluster->lease_keeper, now_ms))
		return false;
	peers_write_heart_beats(&cluster->peers);
	return true;
}

void cluster_barrier(struct cluster *cluster, struct request *request)
{
	barrier_start(&cluster->barriers, request);
}

void cluster_set_rpc_channel(struct cluster *cluster, struct rpc_channel *channel)
{
	cluster->rpc_channel = channel;
}

void cluster_send_rpc(struct cluster *cluster, unsigned node_index, struct slice bytes)
{
	peer_send(cluster->peers.by_index[node_index], &(struct frame){FRAME_RPC, .body = bytes});
}
