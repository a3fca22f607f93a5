/*
 * The PostgreSQL store: the store port, and the ledger of a cluster, over one schema.
 * It is called on the loop thread, and has a thread each that writes, reads and renews its lease.
 * While the server is away, all that is asked of it waits.
 */
#pragma once

#include "store/postgres/lease.h"

struct store_options {
	const char *url;
	const char *directory;
	struct lease_request lease_request;
	int wake_fd; /* an eventfd, written to when poll() has work */
};

/* Creates the tables if the schema has none, and takes a lease. */
struct store_port *postgres_store_open(const struct store_options *options, struct status *status);
