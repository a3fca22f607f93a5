/*
 * Serves the lease polls of lease_port.h: runs the poll's action, renews this broker's lease, and
 * reads all leases and the changelog. The store's lease thread. Each poll is tried only once.
 */
#pragma once

#include "store/postgres/connection.h"

struct pg_connection lease_polls_connection(struct pg_shared *shared);
void lease_polls_serve(struct pg_connection *connection, struct lease_poll *poll);
