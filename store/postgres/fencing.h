/*
 * Ending a broker's connections to the server. One that froze in the middle of a commit holds locks
 * that only this releases. One thread at a time, outside a transaction.
 *
 * The server checks the login that made a connection, not the role that it has set, so all of this
 * is done as the login.
 */
#pragma once

#include "store/postgres/client.h"

/* Names the connection as that part of that lease, and ends the part's earlier connection. */
void fencing_name_connection(struct pg_client *client, uint64_t identity, uint64_t epoch,
			     const char *thread);

/*
 * Ends a lease's connections, unless it has been renewed since that beat; a negative one stands for
 * any. Fails the client with STATUS_FORBIDDEN if the login lacks the right.
 */
void fencing_terminate_connections(struct pg_client *client, int64_t epoch, int64_t renewals);

/* Fails the client unless its login and those of the running nodes may end each other's. */
void fencing_check_rights(struct pg_client *client, uint64_t identity);
