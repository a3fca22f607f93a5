/*
 * A store with a directory of its own, which goes with it. One on PostgreSQL has a schema of its
 * own, in the server that packaging/scratch_postgres.py runs the tests with.
 */
#pragma once

#include "broker/ports/store_port.h"

struct scratch_store {
	struct store_port *port;
	char directory[sizeof("/tmp/penstock-unit-XXXXXX")];
	int wake_fd;
	char url[256]; /* empty for SQLite */
};

void scratch_store_create(struct scratch_store *store);
void scratch_store_create_postgres(struct scratch_store *store);
void scratch_store_open(struct scratch_store *store); /* after its port was closed */
void scratch_store_reopen(struct scratch_store *store);
void scratch_store_destroy(struct scratch_store *store);
/* Blocks until the store's threads have something, and answers it. */
void scratch_store_await(struct scratch_store *store);
