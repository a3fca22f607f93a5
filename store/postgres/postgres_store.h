/*
 * The PostgreSQL store: the store port and a cluster's lease port, over one schema. The ports are
 * called on the loop thread; a writer, a reader and a lease thread do the I/O. While the server is
 * unreachable, commits and reads wait and are retried.
 */
#pragma once

#include "broker/ports/store_port.h"
#include "store/common/options.h"

/* Creates the tables if the schema has none, and acquires a lease. NULL on failure. */
struct store_port *postgres_store_open(const struct store_options *options, struct status *status);
