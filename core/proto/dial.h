/*
 * The seam for a connection that we open ourselves. Loop thread. Every answer comes later.
 */
#pragma once

#include "format/endpoint.h"
#include "proto/protocol.h"

/* The asker owns it, and keeps it until it is answered or cancelled. */
struct dial {
	struct endpoint endpoint;
	bool tls;
	const char *ca_file; /* empty for the system's authorities */
	int64_t patience_ms;

	/* It needs neither `open` nor `logged_in`. `connected` gives its state. */
	const struct protocol *protocol;
	void *(*connected)(struct dial *dial, struct transport *transport);
	void (*failed)(struct dial *dial, const struct status *reason);

	bool is_link; /* to another node: TLS with the cluster's key, and never held back */
	struct attempt *attempt; /* the dialer's */
};

struct dialer {
	void (*start)(struct dialer *dialer, struct dial *dial);
	void (*cancel)(struct dial *dial);
};
