/*
 * All the proxies on this node, and the events of the cluster that concern them. Loop thread.
 * For what a proxy is, see proxy.h.
 */
#pragma once

#include "cluster/link/routing.h"
#include "cluster/node_session/node_session.h"

struct proxies {
	const struct local_node *local;
	struct peers *peers;
	const struct routing *routing;
	struct node_sessions *node_sessions;
	struct id_map by_id; /* by session id */
	struct list all;
	struct send_budget local_sends; /* queued on the loopback link, which is never paused */
	struct list ready;              /* that proxies_run() is to run */
	struct list unrouted;           /* that wait for a route */
	uint64_t rights_version; /* the broker's, when rights were last sent to other nodes */
	uint64_t last_tag;       /* the last delivery tag issued for ACK_RANGES */
};

void proxies_init(struct proxies *proxies, const struct routing *routing,
		  struct node_sessions *node_sessions);

/* Refuses every call that is still pending. */
void proxies_free(struct proxies *proxies);

/* Lets each proxy that was woken send what it can, and answer the calls that are complete. */
void proxies_run(struct proxies *proxies);

/* Handles a frame for which frame_is_for_proxy() is true. */
void proxies_receive(struct proxies *proxies, const struct peer *peer, const struct frame *frame);

void proxies_on_peer_joined(struct proxies *proxies, const struct peer *peer);

/* Terminates the proxies whose clients would notice the loss. The others carry on. */
void proxies_on_peer_lost(struct proxies *proxies, const struct peer *peer);

/* Has the protocols tell their clients the nodes' addresses. */
void proxies_on_addresses_changed(struct proxies *proxies);

/* Wakes the proxies that wait for a route. With `restart_timeouts`, they wait anew from now. */
void proxies_retry_unrouted(struct proxies *proxies, bool restart_timeouts);

/* Sends each client's rights to its remote node sessions, if any rights may have changed. */
void proxies_propagate_rights(struct proxies *proxies);

/* Disconnects every client. */
void proxies_terminate(struct proxies *proxies, const struct status *reason);
