/*
 * Serves the looks of lease_port.h. The store's ledger thread.
 */
#pragma once

#include "store/postgres/connection.h"

struct pg_connection lease_polls_connection(struct pg_shared *shared);
void lease_polls_serve(struct pg_connection *connection, struct lease_poll *poll);
