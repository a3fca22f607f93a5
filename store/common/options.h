/*
 * What a broker passes to open a store of either kind. Plain data, for any thread.
 */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/slice.h"

/* The lease that a broker asks of a PostgreSQL store. SQLite has no leases. */
struct lease_request {
	const char *name;
	bool alone;             /* not a cluster node, so no other broker may share the store */
	struct slice node_info; /* encoded; stored with the lease, for the other nodes to read */
	int64_t lease_ms;       /* a lease that is not renewed for this long may be ended */
	/* For a standby: waits for another broker's lease to end, until this is set. Or NULL. */
	const atomic_bool *stop_waiting;
};

struct store_options {
	const char *url;
	const char *directory; /* the data directory; must outlive the store */
	struct lease_request lease_request;
	int wake_fd; /* an eventfd, written to when the port's poll() has work */
};
