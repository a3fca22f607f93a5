/*
 * Serves reads. The store's reader thread.
 */
#pragma once

#include "store/postgres/connection.h"

struct pg_connection reads_connection(struct pg_shared *shared);

/* Returns once it is served, or the store has failed. A damaged message is only left out. */
void reads_serve(struct pg_connection *connection, struct store_read *read);
