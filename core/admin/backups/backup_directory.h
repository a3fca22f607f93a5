/*
 * The directory of scheduled backups: names, lists, writes and prunes its files. Any call on it may
 * block for ever, so it runs on a thread of its own; see directory_task.h.
 *
 * Only a file that has passed its check gets a backup's name, and only a regular file whose name
 * has this broker's series is ever deleted.
 */
#pragma once

#include <stdatomic.h>

#include "admin/backups/backup_state.h"
#include "os/file.h"

/* Reads all of the backup at `path`. It calls `proceed` often, and stops if that returns false. */
typedef bool backup_check(const char *path, bool (*proceed)(void *context), void *context,
			  struct status *status);

/* A copy of the store, and how to keep it. */
struct new_backup {
	int fd; /* of an unlinked file on the store's disk, which is emptied as it is read */
	uint64_t bytes;
	int64_t taken_ms;
	uint64_t keep_free_bytes; /* on the store's disk */
	size_t keep;
	backup_check *check;
};

struct backup_directory {
	struct path path;
	char *series;
	bool may_create;

	/* Shared with the loop thread. */
	atomic_bool cancelled;
	_Atomic int64_t answered_ms; /* the steady time of the last sign of progress */

	/* Results. */
	kept_backups kept;
	uint64_t identity; /* differs for another directory at the same path */
	struct status failure;
	struct status pruning_failure;
};

/* The name of a backup's file. Any thread; it does not block. */
struct path backup_file_name(struct slice series, int64_t taken_ms);

/* Sets `status` to say that the store's disk has no room for a backup. Returns false. */
bool backup_fail_for_space(uint64_t keep_free_bytes, struct status *status);

/* Checks that the directory can be written, deletes unfinished files, and lists the backups. */
void backup_directory_survey(struct backup_directory *directory);

/* Writes, syncs, checks and names the backup. Only then does it delete the oldest ones. */
void backup_directory_add(struct backup_directory *directory, const struct new_backup *backup);
