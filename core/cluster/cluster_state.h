/*
 * The parts of a cluster, from the lowest layer up. Private to the files of this folder. Loop
 * thread.
 *
 * No part sees `struct cluster`. Each holds pointers to the lower parts that it uses, and those
 * that have to call upward do so through the tables in cluster_events.c.
 */
#pragma once

#include "cluster/cluster.h"
#include "cluster/proxy/proxies.h"
#include "cluster/rebalance.h"
#include "cluster/two_phase_commit/coordinator.h"
#include "cluster/two_phase_commit/participant.h"

struct cluster {
	/* membership/: the nodes and their leases. */
	struct local_node local;
	struct membership membership;
	struct lease_keeper lease_keeper;

	/* link/: frames between nodes, and which node serves each slot. */
	struct peers peers;
	struct routing routing;

	/* sync/: waiting for the other nodes. */
	struct changelog_sync changelog_sync;
	struct barriers barriers;

	/* node_session/: the work that clients of any node do on this node's broker. */
	struct node_sessions node_sessions;

	/* two_phase_commit/: transactions that span nodes. */
	struct fencing fencing;
	struct participants participants;
	struct coordinator coordinator;

	/* proxy/: the sessions of the clients that are connected to this node. */
	struct proxies proxies;

	struct rebalance rebalance;
	struct rpc_channel *rpc_channel; /* may be NULL */
	struct list forget_requests;     /* that wait for lease_keeper.forget_epoch to be removed */
	int64_t started_ms;

	/* From the options. */
	void (*slots_changed)(void *context, slot_set slots);
	void *slots_changed_context;
};

extern const struct lease_handlers cluster_lease_handlers;
extern const struct peer_handlers cluster_peer_handlers;
extern const struct rebalance_handlers cluster_rebalance_handlers;

/* Call after each lease poll. Finishes cluster_forget() once its lease is gone. */
void cluster_finish_forget(struct cluster *cluster);
