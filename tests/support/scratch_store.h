/*
 * A SQLite store in a directory of its own, which goes with it.
 */
#pragma once

#include "broker/store_port.h"

struct scratch_store {
	struct store_port *port;
	char directory[sizeof("/tmp/penstock-unit-XXXXXX")];
	int wake_fd;
};

void scratch_store_create(struct scratch_store *store);
void scratch_store_open(struct scratch_store *store); /* after its port was closed */
void scratch_store_reopen(struct scratch_store *store);
void scratch_store_destroy(struct scratch_store *store);
/* Blocks until the store's threads have something, and answers it. */
void scratch_store_await(struct scratch_store *store);
