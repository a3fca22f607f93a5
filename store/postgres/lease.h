/*
 * A broker's lease on a PostgreSQL store: taking it, and making sure of it on each new connection.
 * Once it is taken, any thread may use it with a client of its own.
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
	struct store_marker marker; /* its count of commits is the writer's */
	_Atomic uint64_t commits;
	atomic_bool revoked;
};

/*
 * Ends the leases that stand in the way, if their brokers are gone, and fails the client if one is
 * not. `before` is what the data directory knows; its broker is gone for sure.
 */
void pg_lease_end_stale(struct pg_client *client, const struct lease_request *request,
			const struct store_metadata *metadata, const struct store_marker *last_run);

/* Fails the client if the store lacks commits that the data directory knows of. */
void pg_lease_check_marker(struct pg_client *client, const struct store_metadata *metadata,
			   const struct store_marker *last_run);

/* Free it whatever the result. */
void pg_lease_acquire(struct pg_lease *lease, struct pg_client *client,
		      const struct lease_request *request, const struct store_metadata *metadata);
void pg_lease_release(const struct pg_lease *lease, struct pg_client *client);
void pg_lease_free(struct pg_lease *lease);

/* Connects as that part of the broker, ends that part's earlier connection, and verifies. */
bool pg_lease_connect(struct pg_lease *lease, struct pg_client *client, const char *thread);

/* Fails the client for good if the lease has ended, or the store lacks commits. */
void pg_lease_verify(struct pg_lease *lease, struct pg_client *client);
