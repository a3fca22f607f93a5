/*
 * Lets any node of a cluster take any management request. Loop thread.
 *
 * The node that is asked authenticates the caller. If the route's owner is another node, it
 * forwards the request there (forward_out.h), and the owner handles it as an exchange without a
 * connection (forward_in.h). A route with a `merge` goes to every node, each of which returns a
 * partial result. The two sides exchange RPC frames (rpc_frame.h) over the cluster's RPC channel.
 */
#pragma once

#include <event2/event.h>

#include "cluster/cluster.h"
#include "http/cluster/rpc_frame.h"
#include "http/server/exchange.h"

struct forwarder {
	struct http_cluster_ops ops; /* what the server calls */
	struct rpc_channel channel;  /* what the cluster calls */
	struct http_server *server;
	struct cluster *cluster;

	/* Of struct forward_out. */
	struct list outgoing;
	struct id_map outgoing_by_number;
	uint64_t last_number;
	struct event *on_retry;
	bool retry_is_due;

	/* Of struct forward_in. */
	struct list incoming;
	struct id_map incoming_by_number;
	struct list due_incoming; /* those that may have a frame to send */
};

/* Attaches itself to the server and to the cluster. */
struct forwarder *forwarder_create(struct http_server *server);

/* Detaches from the cluster, and drops the incoming requests. */
void forwarder_close(struct forwarder *forwarder);

/* Call it after forwarder_close(), once every exchange has ended. Accepts NULL. */
void forwarder_free(struct forwarder *forwarder);

/* Retries the outgoing requests and advances the incoming ones, as far as that is due. */
void forwarder_run(struct forwarder *forwarder);

/* Only in a cluster. */
struct forwarder *forwarder_of(const struct exchange *exchange);
