/*
 * Fencing: keeps a broker that has lost its lease from changing the store, in three ways.
 *
 *   1. Every commit first checks its writer's lease and epoch, and fails if the lease has ended.
 *   2. A commit that stores another node's part of a distributed transaction carries a `struct
 *      fence`, and fails if that node's lease has ended or its fence counter has been raised.
 *   3. Before a lease is ended, its connections are terminated. A broker that froze in the middle
 *      of a commit holds row locks that nothing else releases.
 *
 * The calls are for one thread at a time, outside a transaction. To terminate a connection, the
 * server checks the login and not the role that was set, so they act as the login.
 */
#pragma once

#include "store/postgres/client.h"

/* Raised by the SQL functions. */
#define SQLSTATE_OUT_OF_TURN "PS001" /* the lease has ended, or expects another commit */
#define SQLSTATE_FENCED "PS002"      /* a `struct fence` of the commit no longer holds */

/* Creates the SQL functions that make the first two checks. */
extern const char fencing_sql_functions[];

/*
 * Sets the connection's application_name, by which other brokers find it, and terminates any
 * earlier connection of the same lease and thread.
 */
void fencing_name_connection(struct pg_client *client, uint64_t identity, uint64_t epoch,
			     const char *thread);

/*
 * Terminates a lease's connections if its count of renewals is still `renewals`, or if that is
 * negative. Fails the client with STATUS_FORBIDDEN if the login lacks the right.
 */
void fencing_terminate_connections(struct pg_client *client, int64_t epoch, int64_t renewals);

/* Fails the client unless this login and the running nodes' may end each other's connections. */
void fencing_check_rights(struct pg_client *client, uint64_t identity);
