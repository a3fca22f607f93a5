/*
 * One node's share of a cluster: its lease, its links to the other nodes, its slots, and the
 * forwarding of clients' calls to the owners of their destinations. Loop thread. It does no I/O and
 * reads no clock.
 *
 * The nodes run no consensus among themselves. The store says which node owns each slot, and
 * refuses the commits of a node whose lease has been revoked; see broker/ports/lease_port.h.
 * cluster_state.h has a map of the parts.
 */
#pragma once

#include "broker/broker.h"
#include "broker/ports/lease_port.h"
#include "cluster/membership/node_info.h"
#include "cluster/membership/node_set.h"
#include "proto/connector.h"

struct cluster_options {
	struct store_port *store;
	struct log *log;
	int64_t lease_ms;
	/* Is called with the slots that this node serves and is not about to give up. */
	void (*slots_changed)(void *context, slot_set slots);
	void *context;
};

/* Create the cluster, then its broker with `clustered_ops`. Start it once the broker has loaded. */
struct cluster *cluster_create(const struct cluster_options *options);
extern const struct cluster_ops clustered_ops;
void cluster_start(struct cluster *cluster, struct broker *broker, struct connector *connector);

/* To shut down: stop, turn the loop until the cluster is idle, free the connections, and free. */
void cluster_stop(struct cluster *cluster);
bool cluster_is_idle(const struct cluster *cluster);
void cluster_free(struct cluster *cluster);

/* Accepts a link from another node. The caller has checked that it knows the store's secret. */
struct connect_request *cluster_link_acceptor(struct cluster *cluster);

/*
 * In each turn of the loop, call cluster_begin_turn() before sockets are read, cluster_pump()
 * before the broker runs, and cluster_end_turn() before sockets are written. The loop must not
 * sleep while the cluster has work.
 */
void cluster_begin_turn(struct cluster *cluster);
void cluster_pump(struct cluster *cluster);
void cluster_end_turn(struct cluster *cluster);
bool cluster_has_work(const struct cluster *cluster);

/*
 * Call while a long turn makes progress, with the steady time. When they are due, renews the lease
 * and queues a heart-beat on each link, and returns true: the caller must then write the links.
 */
bool cluster_keep_alive(struct cluster *cluster, int64_t now_ms);

/* Whether the lease is valid, and every live node is linked or has been tried for a lease time. */
bool cluster_has_joined(const struct cluster *cluster);

/* False, with the reason, while this node is draining or cut off. */
bool cluster_accepts_clients(const struct cluster *cluster, struct status *status);

/* Disconnects this node's clients and transfers its slots. Answers once it owns no slot. */
void cluster_drain(struct cluster *cluster, struct request *request);
void cluster_resume(struct cluster *cluster);
bool cluster_is_draining(const struct cluster *cluster);

/* Whether another node is live, linked and not draining. */
bool cluster_can_transfer_slots(const struct cluster *cluster);

/* Removes a node that is down from the list. Answers once the linked nodes have been told. */
void cluster_forget(struct cluster *cluster, uint64_t epoch, struct request *request);

enum node_state {
	NODE_SERVING,
	NODE_DRAINING,
	NODE_DRAINED,
	NODE_UNREACHABLE, /* not linked; or it is this node, and its lease has lapsed */
	NODE_DOWN,
};

extern const char *const node_state_names[];

/* Borrows from the cluster, until the next lease poll. */
struct node_view {
	const char *name;
	unsigned node_index;
	uint64_t epoch;
	enum node_state state;
	slot_set slots;
	struct node_info info;
};

/* Describes the node at a position, from 0, in the order of names. False past the last. */
bool cluster_view_node(const struct cluster *cluster, size_t position, struct node_view *view);

/* Empty if no node has that index. */
const char *cluster_node_name(const struct cluster *cluster, unsigned node_index);
unsigned cluster_own_index(const struct cluster *cluster);

/* Where clients reach the nodes, separated by commas. */
struct slice cluster_addresses(const struct cluster *cluster, bool secure);

/* The index of the linked node that serves a slot or a destination, or -1 if there is none. */
int cluster_route_slot(const struct cluster *cluster, unsigned slot);
int cluster_route_address(const struct cluster *cluster, struct address address);

/* How long a call should wait for a route: several times as long as a takeover needs. */
int64_t cluster_route_timeout_ms(const struct cluster *cluster);

/* The nodes that this node has a link to, and this node itself. */
node_set cluster_linked_nodes(const struct cluster *cluster);

/* Answers once every linked node has handled all that was sent to it, and has reported its load. */
void cluster_barrier(struct cluster *cluster, struct request *request);

/* Carries the management service's messages between nodes, in order. */
struct rpc_channel {
	void (*receive)(struct rpc_channel *channel, unsigned node_index, struct slice bytes);
	/* The link to that node has been lost, and messages in either direction with it. */
	void (*lost)(struct rpc_channel *channel, unsigned node_index);
};

/* NULL removes the channel. */
void cluster_set_rpc_channel(struct cluster *cluster, struct rpc_channel *channel);

/* The message is dropped if there is no link to that node. */
void cluster_send_rpc(struct cluster *cluster, unsigned node_index, struct slice bytes);
