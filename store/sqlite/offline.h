/*
 * Work on a store that no broker has open. The caller holds the directory's lock. Any one thread.
 */
#pragma once

#include <stdint.h>

#include "base/buffer.h"
#include "base/status.h"

struct store_report {
	uint64_t messages; /* as they wait in queues and subscriptions */
	int64_t taken_ms;  /* of a backup, or of a restored store that has not run yet; else 0 */
	uint64_t fault_count;
	struct buffer faults; /* the first few, a line each; the caller frees it */
};

bool sqlite_store_exists(const char *directory);

/* A quick look, which checks nothing. An empty file counts as one. */
bool sqlite_is_backup(const char *path);

/* These read every row, and change none. They fail if there is any fault. */
bool sqlite_check_store(const char *directory, struct store_report *report, struct status *status);
bool sqlite_check_backup(const char *path, struct store_report *report, struct status *status);

bool sqlite_back_up(const char *directory, const char *path, struct status *status);

/* Makes a store in `target`, which has none, of every row that can be read and passes its check. */
bool sqlite_salvage(const char *directory, const char *target, struct store_report *report,
		    struct status *status);

/* Checks the backup first. The store that it replaces goes to a folder, whose path is added to
 * `kept`. */
bool sqlite_restore(const char *directory, const char *path, struct store_report *report,
		    struct buffer *kept, struct status *status);
