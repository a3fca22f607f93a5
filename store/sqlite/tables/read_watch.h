/*
 * Asks before each read of a database's file whether to go on. It runs on the connection's thread.
 *
 * A progress handler would not do: before SQLite 3.41, an integrity check reads the whole file
 * without calling it.
 */
#pragma once

#include "store/sqlite/tables/database.h"

/* Starts zeroed, but for the first two members. */
struct read_watch {
	bool (*proceed)(void *context); /* false makes the read fail */
	void *context;

	sqlite3_file *file;
	const sqlite3_io_methods *original;
	sqlite3_io_methods methods;
};

/* Does nothing if the database has failed. */
void read_watch_begin(struct read_watch *watch, struct database *database);

/* Call before the database is closed. */
void read_watch_end(struct read_watch *watch);
