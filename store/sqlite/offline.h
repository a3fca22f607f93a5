/*
 * Work on a store that no broker has open. The caller holds the directory's lock. Any one thread.
 */
#pragma once

#include <stdint.h>

#include "os/file.h"
#include "store/common/report.h"

bool sqlite_store_exists(const char *directory);

/* Whether it has more than a first start puts there. One that cannot be read may have. */
bool sqlite_holds_data(const char *directory);

/* A quick look, which checks nothing. An empty file counts as one. */
bool sqlite_is_backup(const char *path);

/* These read every row, and change none. They fail if there is any fault. */
bool sqlite_check_store(const char *directory, struct store_report *report, struct status *status);
bool sqlite_check_backup(const char *path, struct store_report *report, struct status *status);

/* Leaves all of the store in its one file, as a start and a stop would. */
bool sqlite_replay_log(const char *directory, struct status *status);
bool sqlite_back_up(const char *directory, const char *path, struct status *status);

/* Drops the spare references that sqlite_check_store() has just found, and shrinks the file. */
bool sqlite_free_leaks(const char *directory, const struct store_report *report,
		       struct status *status);

/* Makes a store in `target`, which has none, of every row that can be read and passes its check. */
bool sqlite_salvage(const char *directory, const char *target, struct store_report *report,
		    struct status *status);

/* The store's files go to a new folder in the directory, whose path is added to `kept`. */
bool sqlite_move_aside(const char *directory, struct buffer *kept, struct status *status);

/* The directory has a new database file, or none: its count of commits starts from there. */
bool sqlite_reset_commit_counter(const char *directory, struct status *status);

/* Checks the backup first, and sets aside the store that it replaces. */
bool sqlite_restore(const char *directory, const char *path, struct store_report *report,
		    struct buffer *kept, struct status *status);
