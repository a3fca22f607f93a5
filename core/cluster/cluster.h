/*
 * A node's part in its cluster: its lease, its links, its share of the slots, and passing clients'
 * calls on to the owners of their destinations. Loop thread. It does no I/O and reads no clock.
 *
 * The nodes agree on nothing among themselves. The store says who owns what, and refuses the
 * commits of a node that has been replaced; see broker/ports/lease_port.h.
 */
#pragma once

#include "broker/broker.h"
#include "broker/ports/lease_port.h"
#include "cluster/membership/node_info.h"
#include "proto/dial.h"

/* A bit for each seat. */
typedef uint32_t node_set;

static inline node_set node_bit(unsigned node_index)
{
	return UINT32_C(1) << node_index;
}

struct cluster_options {
	struct store_port *store;
	struct log *log;
	int64_t lease_ms;
	/* Is told which slots it serves and is not about to give up. */
	void (*follow_slots)(void *context, slot_set slots);
	void *context;
};

/* The broker is created with these operations, and the cluster started once that broker has loaded.
 */
struct cluster *cluster_create(const struct cluster_options *options);
extern const struct cluster_ops clustered_ops;
void cluster_start(struct cluster *cluster, struct broker *broker, struct dialer *dialer);

/* Turn the loop until it is idle, and free the connections, before it is freed. */
void cluster_stop(struct cluster *cluster);
bool cluster_is_idle(const struct cluster *cluster);
void cluster_free(struct cluster *cluster);

/* For a link that another node has opened, and that knows the store's secret. */
struct dial *cluster_link_acceptor(struct cluster *cluster);

/* In each turn: before sockets are read, before the broker runs, and before sockets are written. */
void cluster_begin_turn(struct cluster *cluster);
void cluster_pump(struct cluster *cluster);
void cluster_end_turn(struct cluster *cluster);
bool cluster_has_work(const struct cluster *cluster);

/* Whether it has a link to each live node, or has tried for long enough. */
bool cluster_has_joined(const struct cluster *cluster);

/* Refuses while it takes no clients. */
bool cluster_accepts_clients(const struct cluster *cluster, struct status *status);

/* Gives its slots to the others, and sends its clients there. It answers once it has none. */
void cluster_drain(struct cluster *cluster, struct request *request);
bool cluster_can_transfer_slots(const struct cluster *cluster);
void cluster_resume(struct cluster *cluster);

/* Takes a node that is down off the list. */
void cluster_forget(struct cluster *cluster, uint64_t epoch, struct request *request);

enum node_state {
	NODE_SERVING,
	NODE_DRAINING,
	NODE_DRAINED,
	NODE_UNREACHABLE, /* from this one, or from the store */
	NODE_DOWN,
};

extern const char *const node_state_names[];

/* Borrows from the cluster. */
struct node_view {
	const char *name;
	unsigned node_index;
	uint64_t epoch;
	enum node_state state;
	slot_set slots;
	struct node_info info;
};

/* By name, from 0. False after the last. */
bool cluster_view_node(const struct cluster *cluster, size_t index, struct node_view *view);

/* Empty if nobody has that seat. */
const char *cluster_node_name(const struct cluster *cluster, unsigned node_index);
unsigned cluster_own_index(const struct cluster *cluster);
bool cluster_is_draining(const struct cluster *cluster);

/* Where clients reach the nodes, with commas between. */
struct slice cluster_addresses(const struct cluster *cluster, bool secure);

/* The seat of the node that serves it, as far as this one can reach that; else -1. */
int cluster_route_slot(const struct cluster *cluster, unsigned slot);
int cluster_route_address(const struct cluster *cluster, struct address address);

/* Those that it has a link to, and its own. */
node_set cluster_linked_nodes(const struct cluster *cluster);

/* How long a call waits for a server, which is some times as long as a takeover. */
int64_t cluster_route_timeout_ms(const struct cluster *cluster);

/* Answers once every linked node has taken in all that was sent to it, and told its loads. */
void cluster_barrier(struct cluster *cluster, struct request *request);

/* Carries the management service's own talk between nodes, in order. */
struct rpc_channel {
	void (*receive)(struct rpc_channel *courier, unsigned node_index, struct slice bytes);
	void (*lost)(struct rpc_channel *courier, unsigned node_index);
};

void cluster_set_rpc_channel(struct cluster *cluster, struct rpc_channel *courier);

/* Without a link to that seat, it is dropped. */
void cluster_send_rpc(struct cluster *cluster, unsigned node_index, struct slice bytes);
