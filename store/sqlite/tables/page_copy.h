/*
 * Copies a database page by page into a backup, with SQLite's online backup API. It runs on the
 * thread that holds the source connection.
 *
 * The source is the connection that writes. SQLite applies that connection's commits to the pages
 * already copied, so the copy never restarts, and no long read keeps the WAL from being reset.
 */
#pragma once

#include "os/file.h"
#include "store/sqlite/tables/database.h"

struct page_copy {
	struct database target; /* holds the copy's failure, if any */
	sqlite3_backup *backup;
	int step_pages;
	int last_page_count;
};

/* The file at `path` must exist and be empty. Call page_copy_end() even if this fails. */
void page_copy_begin(struct page_copy *copy, struct database *source, const char *path);

/*
 * Copies some pages. False once the copy has failed, or is complete and marked as a backup. The
 * file is not synced.
 */
bool page_copy_step(struct page_copy *copy);
void page_copy_end(struct page_copy *copy);

/* Adds the RECORD_BACKUP that distinguishes a backup from a store's own file. */
void page_copy_mark_as_backup(struct database *database, int64_t taken_ms);

/* Makes a whole backup in the empty draft of `file`. The caller then calls file_end(). */
bool page_copy_to_draft(struct database *source, struct new_file *file, struct status *status);

/* Makes a whole backup in one call. The file appears at `path` only when complete and synced. */
bool page_copy_to_file(struct database *source, const char *path, struct status *status);
