/*
 * The node that this code runs on: the state that every part of core/cluster reads. Loop thread.
 * All times in core/cluster come from the broker's steady clock, unless they say otherwise.
 */
#pragma once

#include "broker/broker.h"
#include "broker/ports/lease_port.h"
#include "broker/runtime/broker_state.h"

struct local_node {
	struct broker *broker; /* NULL until cluster_start() */
	struct store_port *store;
	struct lease_port *lease_port;
	struct log *log;
	int64_t lease_ms;
	bool lease_lapsed; /* the lease was not renewed in time, so the node must serve nothing */
	bool draining;
	bool stopping;
};

static inline unsigned local_node_index(const struct local_node *local)
{
	return local->lease_port->node_index;
}

static inline uint64_t local_node_epoch(const struct local_node *local)
{
	return local->lease_port->epoch;
}

static inline int64_t local_node_now_ms(const struct local_node *local)
{
	return broker_steady_ms(local->broker);
}

/* The interval between lease polls, load reports and the heart-beats of links. */
static inline int64_t local_node_tick_ms(const struct local_node *local)
{
	return local->lease_ms / 12;
}
