/*
 * A whole SQLite database as rows, in either direction. One thread at a time.
 */
#pragma once

#include "store/common/codec.h"

/* Of a database whose intake has been folded. It borrows the path. */
struct sqlite_source {
	struct row_source source;
	const char *path;
};

struct sqlite_source sqlite_source_of(const char *path);

/* Fills the empty file at `path`, and does not sync it. With `taken_ms`, it is a backup. */
bool sqlite_fill(const char *path, struct row_source *source, int64_t taken_ms,
		 struct status *status);
