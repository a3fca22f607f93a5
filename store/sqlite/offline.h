/*
 * Checks, backs up, restores and repairs a SQLite store that no broker has open. One thread at a
 * time. The caller holds the data directory's lock.
 */
#pragma once

#include <stdint.h>

#include "os/file.h"
#include "store/common/report.h"

bool sqlite_store_exists(const char *directory);

/* Whether the store has more than a first start creates. True if it cannot be read. */
bool sqlite_holds_data(const char *directory);

/* Whether the file is marked as a backup, or is empty. Its contents are not verified. */
bool sqlite_is_backup(const char *path);

/*
 * Both checks read every row and change none. They fail if there is any fault. An error calls the
 * backup `name`.
 */
bool sqlite_check_store(const char *directory, struct store_report *report, struct status *status);
bool sqlite_check_backup(const char *path, const char *name, struct store_report *report,
			 struct status *status);

/*
 * Checks a backup that has just been written. It calls `proceed` often, and gives up once that
 * returns false. On failure, `status` has only the first fault, without a remedy.
 */
bool sqlite_check_new_backup(const char *path, bool (*proceed)(void *context), void *context,
			     struct status *status);

/* Applies whatever a crash left in the commit log, so that the database file is complete. */
bool sqlite_replay_log(const char *directory, struct status *status);

/* Fills the empty draft of `file` with a backup, which is not checked. */
bool sqlite_back_up(const char *directory, struct new_file *file, struct status *status);

/* Drops the surplus references that sqlite_check_store() has just found, and shrinks the file. */
bool sqlite_free_leaks(const char *directory, const struct store_report *report,
		       struct status *status);

/*
 * Builds a store in the directory `target`, which must have none, from every row that is readable
 * and passes its checksum.
 */
bool sqlite_salvage(const char *directory, const char *target, struct store_report *report,
		    struct status *status);

/* Moves the store's files to a new folder in the directory, and adds its path to `moved_to`. */
bool sqlite_move_aside(const char *directory, struct buffer *moved_to, struct status *status);

/* Sets the commit counter to match a database file that has just been replaced or removed. */
bool sqlite_reset_commit_counter(const char *directory, struct status *status);

/* Verifies the backup, moves the present store aside, and puts the backup in its place. */
bool sqlite_restore(const char *directory, const char *path, struct store_report *report,
		    struct buffer *moved_to, struct status *status);
