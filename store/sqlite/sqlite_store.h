/*
 * The SQLite store: the store port over a database and its commit log in the data directory. The
 * port is called on the loop thread; a writer, a reader and a checkpointer thread do the I/O.
 */
#pragma once

#include "broker/ports/store_port.h"

/*
 * Creates the database if the directory has none. `wake_fd` is an eventfd that is written to when
 * poll() has work. NULL on failure.
 */
struct store_port *sqlite_store_open(const char *directory, int wake_fd, struct status *status);
