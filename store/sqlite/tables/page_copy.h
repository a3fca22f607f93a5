/*
 * A backup in the making. One thread at a time, which is that of its source.
 *
 * It goes in short steps on the connection that writes. SQLite applies that connection's commits
 * to the pages that are copied already, so the copy never restarts, and no long read lets the log
 * grow.
 */
#pragma once

#include "store/sqlite/tables/database.h"

struct page_copy {
	struct database target; /* its failure is the copy's */
	sqlite3_backup *backup;
	int last_page_count;
};

/* The file at `path` must be empty. End it either way. */
void page_copy_begin(struct page_copy *copy, struct database *source, const char *path);

/* False once it has failed, or is whole and marked as a backup. It is not synced. */
bool page_copy_step(struct page_copy *copy);
void page_copy_end(struct page_copy *copy);

void page_copy_mark_as_backup(struct database *database, int64_t taken_ms);

/* All of it at once, as the new file `path`. */
bool page_copy_to_file(struct database *source, const char *path, struct status *status);
