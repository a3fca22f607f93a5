/*
 * A segment: one of the commit log's two files. One thread may write while another reads what has
 * been synced. All I/O goes through SQLite's VFS, so that tests can inject the same faults as into
 * the database.
 */
#pragma once

#include "os/file.h"
#include "store/sqlite/tables/database.h"

/* On disk the commit log is called "intake": penstock.db-intake0 and penstock.db-intake1. */
#define SEGMENT_FILE DATABASE_FILE "-intake"

struct segment {
	struct path path;
	sqlite3_file *writing;
	sqlite3_file *reading;
	uint64_t file_bytes;
};

struct path segment_path(const char *directory, unsigned index);

/* Without `writes`, a missing file counts as empty. Close the segment even on failure. */
bool segment_open(struct segment *segment, struct path path, bool writes, struct status *status);
void segment_close(struct segment *segment);
void segment_delete(struct segment *segment);

/* Bytes past the end of the file read as zeros. */
bool segment_read(const struct segment *segment, uint64_t offset, size_t bytes, char *room,
		  struct status *status);
bool segment_write(struct segment *segment, uint64_t offset, struct slice bytes,
		   struct status *status);
bool segment_sync(struct segment *segment, struct status *status);

/* Truncates the file to at most that size. Call it only once all its commits are applied. */
void segment_trim(struct segment *segment, uint64_t most_bytes);
