/*
 * The SQLite store: the store port over one database file in the data directory.
 * It is called on the loop thread, and has a thread that writes and a thread that reads.
 */
#pragma once

#include "broker/ports/store_port.h"

/* Creates the database if the directory has none. Writes to the eventfd when poll() has work. */
struct store_port *sqlite_store_open(const char *directory, int wake_fd, struct status *status);
