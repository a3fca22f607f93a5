/*
 * The interface for opening outbound connections, as bridges and cluster links do. Loop thread. No
 * callback runs before `start` has returned.
 */
#pragma once

#include "format/endpoint.h"
#include "proto/protocol.h"

/* The caller owns the request, and keeps it until a callback has run or it is cancelled. */
struct dial {
	struct endpoint endpoint;
	bool tls;
	const char *ca_file; /* empty for the system's certificate authorities */
	int64_t patience_ms;

	/* The protocol needs no `open` or `logged_in`, because `connected` returns its state. */
	const struct protocol *protocol;
	void *(*connected)(struct dial *dial, struct transport *transport);
	void (*failed)(struct dial *dial, const struct status *reason);

	/* To another node: uses TLS with the cluster's key, and is exempt from back-pressure. */
	bool is_link;
	struct attempt *attempt; /* private to the connector */
};

struct dialer {
	void (*start)(struct dialer *dialer, struct dial *dial);
	void (*cancel)(struct dial *dial);
};
