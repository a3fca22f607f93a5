/*
 * A store in a temporary directory, which is deleted with it. For the test's own thread. A
 * PostgreSQL store also gets its own schema, in the server that SCRATCH_POSTGRES names.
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
void scratch_store_open(struct scratch_store *store); /* after the port was closed */
void scratch_store_reopen(struct scratch_store *store);
void scratch_store_destroy(struct scratch_store *store);
/* Blocks until the store's threads have a result, and runs its callback. */
void scratch_store_await(struct scratch_store *store);
