/*
 * One of the intake's two files. One thread may write while another reads what has been synced.
 * It goes through SQLite's own file layer, and so meets the same failures in tests.
 */
#pragma once

#include "os/file.h"
#include "store/sqlite/tables/database.h"

#define SEGMENT_FILE DATABASE_FILE "-intake"

struct segment {
	struct path path;
	sqlite3_file *writing;
	sqlite3_file *reading;
	uint64_t file_bytes;
};

struct path segment_path(const char *directory, unsigned index);

/* Unless it `writes`, a file that is not there reads as empty. Close it either way. */
bool segment_open(struct segment *segment, struct path path, bool writes, struct status *status);
void segment_close(struct segment *segment);
void segment_delete(struct segment *segment);

/* What lies past the end of the file reads as zeros. */
bool segment_read(const struct segment *segment, uint64_t offset, size_t bytes, char *room,
		  struct status *status);
bool segment_write(struct segment *segment, uint64_t offset, struct slice bytes,
		   struct status *status);
bool segment_sync(struct segment *segment, struct status *status);

/* For when all that it holds has been used. */
void segment_trim(struct segment *segment, uint64_t most_bytes);
