/*
 * One simulated node: a real broker and cluster, driven as core/daemon drives them.
 */
#pragma once

#include "cluster/cluster.h"
#include "sim/cluster/network.h"
#include "sim/cluster/store_client.h"
#include "sim/topology.h"

enum {
	NODE_COUNT = 3,
	LEASE_MS = 1200,
	MAX_WALL_SKEW_MS = 200,
};

enum node_phase {
	NODE_PHASE_DOWN,
	NODE_PHASE_KILLED, /* it is being freed, and nothing that it does has any effect */
	NODE_PHASE_LOADING,
	NODE_PHASE_JOINING,
	NODE_PHASE_SERVING,
	NODE_PHASE_LEAVING, /* it drains before a clean stop */
	NODE_PHASE_STOPPING,
};

enum node_command {
	NODE_COMMAND_NONE,
	NODE_COMMAND_DRAIN,
	NODE_COMMAND_STOP,
	NODE_COMMAND_FORGET, /* a node that is down */
};

struct node {
	struct sim *sim;
	char name[16];
	enum node_phase phase;
	struct broker *broker;
	struct cluster *cluster;
	struct log log;
	struct store_client store;
	struct network_interface network;
	struct list connections; /* of clients */

	/* Its clocks agree with no other node's, and the steady one runs at its own rate. */
	int64_t steady_offset_ms;
	int64_t steady_percent;
	int64_t wall_offset_ms;

	/* Faults, in the simulation's time. */
	int64_t cut_until_ms[NODE_COUNT]; /* of the direction from this node to each other */
	int64_t frozen_until_ms;
	int64_t start_ms; /* while it is down */

	/* What an operator asks of it, in its next turn. */
	enum node_command command;
	int64_t resume_ms; /* the end of a drain; NEVER_MS if there is none */
	int64_t leave_by_ms;
	struct request drain;
	struct request forget;
	bool is_drained;
};

/* The node is down until its `start_ms`. */
void node_init(struct node *node, struct sim *sim);

/* Its place in the simulation's array, which need not be its node index in the cluster. */
unsigned node_number(const struct node *node);

/* When the node next needs a turn, or NEVER_MS. */
int64_t node_next_ms(const struct node *node);
void node_turn(struct node *node);

/* Kills the process or, if `silent`, its host. */
void node_kill(struct node *node, bool silent);

/* The destination of that place, if this node takes calls for it now; else NULL. */
struct destination *node_own_destination(const struct node *node, enum sim_place place);
