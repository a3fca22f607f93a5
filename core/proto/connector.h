/*
 * The interface for opening outbound connections, as bridges and cluster links do. Loop thread. No
 * callback runs before `start` has returned.
 */
#pragma once

#include "format/endpoint.h"
#include "proto/protocol.h"

/* The caller owns the request, and keeps it until a callback has run or it is cancelled. */
struct connect_request {
	struct endpoint endpoint;
	bool tls;
	const char *ca_file; /* empty for the system's certificate authorities */
	int64_t timeout_ms;

	/* The protocol needs no `open` or `logged_in`, because `connected` returns its state. */
	const struct protocol *protocol;
	void *(*connected)(struct connect_request *connect_request, struct transport *transport);
	void (*failed)(struct connect_request *connect_request, const struct status *reason);

	/* To another node: uses TLS with the cluster's key, and is exempt from back-pressure. */
	bool is_cluster_link;
	struct attempt *attempt; /* private to the connector */
};

struct connector {
	void (*start)(struct connector *connector, struct connect_request *connect_request);
	void (*cancel)(struct connect_request *connect_request);
};
