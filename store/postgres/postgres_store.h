/*
 * The PostgreSQL store: the store port, and the ledger of a cluster, over one schema.
 * It is called on the loop thread, and has a thread each that writes, reads and renews its lease.
 * While the server is away, all that is asked of it waits.
 */
#pragma once

#include "store/postgres/tenure.h"

struct postgres_options {
	const char *url;
	const char *directory;
	struct applicant applicant;
	int wake_fd; /* an eventfd, written to when poll() has work */
};

/* Creates the tables if the schema has none, and takes a lease. */
struct store_port *postgres_store_open(const struct postgres_options *options,
				       struct status *status);
