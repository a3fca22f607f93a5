/*
 * A broker's lease on a PostgreSQL store: taking it, and making sure of it on each new connection.
 * Once it is taken, any thread may use it with a client of its own.
 */
#pragma once

#include <stdatomic.h>

#include "store/home.h"
#include "store/postgres/schema.h"

#define LOSS_REMEDY                                                                           \
	"bring back the server that has them, or run \"penstock store check --accept-loss\" " \
	"to go on without them"

struct applicant {
	const char *name;
	bool alone; /* it is no node of a cluster, and so admits no other broker */
	struct slice card;
	int64_t lease_ms; /* a lease that is not renewed for this long has been given up */
};

struct tenure {
	char *name;
	bool alone;
	unsigned node_index;
	struct home home; /* its count of commits is the writer's */
	_Atomic uint64_t commits;
	atomic_bool deposed;
};

/*
 * Ends the leases that stand in the way, if their brokers are gone, and fails the client if one is
 * not. `before` is what the data directory knows; its broker is gone for sure.
 */
void tenure_clear_way(struct pg_client *client, const struct applicant *applicant,
		      const struct charter *charter, const struct home *before);

/* Fails the client if the store lacks commits that the data directory knows of. */
void tenure_check_home(struct pg_client *client, const struct charter *charter,
		       const struct home *before);

/* Free it whatever the result. */
void tenure_take(struct tenure *tenure, struct pg_client *client, const struct applicant *applicant,
		 const struct charter *charter);
void tenure_give_up(const struct tenure *tenure, struct pg_client *client);
void tenure_free(struct tenure *tenure);

/* Connects as that part of the broker, ends that part's earlier connection, and verifies. */
bool tenure_connect(struct tenure *tenure, struct pg_client *client, const char *part);

/* Fails the client for good if the lease has ended, or the store lacks commits. */
void tenure_verify(struct tenure *tenure, struct pg_client *client);
