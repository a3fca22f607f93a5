/*
 * An online backup of the SQLite store. Started on the loop thread, and copied on the writer's.
 *
 * Each step travels to the writer thread as a special batch and comes back like any other, so
 * copying alternates with commits. At most one backup runs at a time.
 */
#pragma once

#include "store/common/backup_file.h"
#include "store/sqlite/log/commit_log.h"
#include "store/sqlite/tables/page_copy.h"

/* While `step` is with the writer thread, the loop may touch only `file`. */
struct backup {
	struct batch step;
	struct store_port *store;
	struct commit_log *commit_log;
	struct backup_file file;
	struct page_copy copy;
	enum {
		BACKUP_NEW,
		BACKUP_COPYING,
		BACKUP_ABANDONED,
		BACKUP_ENDED
	} stage;
};

void backup_init(struct backup *backup, struct store_port *store, struct commit_log *commit_log,
		 const char *directory);
void backup_start(struct backup *backup, struct store_backup *requester);

/* Call on the writer thread, when `step` arrives there. */
void backup_take_step(struct backup *backup);

/* Call on the loop thread, after the writer thread has stopped. */
void backup_cancel(struct backup *backup);
