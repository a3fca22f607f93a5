/*
 * The PostgreSQL store: the store port, and the ledger of a cluster, over one schema.
 * It is called on the loop thread, and has a thread each that writes, reads and renews its lease.
 * While the server is away, all that is asked of it waits.
 */
#pragma once

#include "broker/ports/store_port.h"
#include "store/common/options.h"

/* Creates the tables if the schema has none, and takes a lease. */
struct store_port *postgres_store_open(const struct store_options *options, struct status *status);
