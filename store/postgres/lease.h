/*
 * A broker's lease on a PostgreSQL store: acquiring it, and verifying it on each new connection.
 * Once it is acquired, any thread may use it with its own client. An epoch is never issued twice.
 */
#pragma once

#include <stdatomic.h>

#include "store/common/marker.h"
#include "store/common/options.h"
#include "store/postgres/schema.h"

#define LOSS_REMEDY                                                                           \
	"bring back the server that has them, or run \"penstock store check --accept-loss\" " \
	"to go on without them"

struct pg_lease {
	char *name;
	bool alone;
	unsigned node_index;
	struct store_marker marker; /* its `commits` is for the writer thread only */
	/* A copy of `marker.commits`, for the other threads. */
	_Atomic uint64_t commits;
	atomic_bool revoked;
};

/*
 * Ends the leases that conflict with the request, after watching them go unrenewed for `lease_ms`.
 * Fails the client if one is renewed, unless the request is a standby's, which goes on watching.
 * The lease in `last_run` is ended at once, since the caller holds the lock of that broker's data
 * directory.
 */
void pg_lease_end_stale(struct pg_client *client, const struct lease_request *request,
			const struct store_metadata *metadata, const struct store_marker *last_run);

/* Fails the client if the store lacks commits that this or another broker has confirmed. */
void pg_lease_check_marker(struct pg_client *client, const struct store_metadata *metadata,
			   const struct store_marker *last_run);

/* Takes a lease with a new epoch. Call pg_lease_free() even if the client has failed. */
void pg_lease_acquire(struct pg_lease *lease, struct pg_client *client,
		      const struct lease_request *request, const struct store_metadata *metadata);
void pg_lease_release(const struct pg_lease *lease, struct pg_client *client);
void pg_lease_free(struct pg_lease *lease);

/* Connects for the named thread, terminates its earlier connection, and verifies the lease. */
bool pg_lease_connect(struct pg_lease *lease, struct pg_client *client, const char *thread);

/* Fails the client permanently if the lease has ended, or the store is replaced or behind. */
void pg_lease_verify(struct pg_lease *lease, struct pg_client *client);
