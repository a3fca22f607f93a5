/*
 * Reads or writes a whole SQLite database as a stream of rows. One thread at a time. The commit log
 * is not consulted, so it must have been applied first.
 */
#pragma once

#include "store/common/codec.h"

/* The rows of the database file at `path`, which is borrowed. */
struct sqlite_source {
	struct row_source source;
	const char *path;
};

struct sqlite_source sqlite_source_of(const char *path);

/*
 * Builds a store in the empty file at `path`, without syncing it. A nonzero `taken_ms` marks the
 * file as a backup of that time.
 */
bool sqlite_fill(const char *path, struct row_source *source, int64_t taken_ms,
		 struct status *status);
