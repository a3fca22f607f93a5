/*
 * Serves the store port's reads from PostgreSQL. The store's reader thread. Each read is a single
 * statement, so it sees one snapshot and can be retried.
 */
#pragma once

#include "store/postgres/connection.h"

struct pg_connection reads_connection(struct pg_shared *shared);

/* Blocks until the read is served or the store has failed. A damaged message is left out. */
void reads_serve(struct pg_connection *connection, struct store_read *read);
