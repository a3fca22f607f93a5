/*
 * A backup of the running store. Its step goes back and forth between the loop and the thread that
 * commits, where it takes its turn with the batches.
 */
#pragma once

#include "os/file.h"
#include "store/sqlite/log/commit_log.h"
#include "store/sqlite/tables/page_copy.h"

/* While the step is away, only `asker` and `busy` are the loop's. */
struct backup {
	struct batch step;
	struct store_port *store;
	struct commit_log *commit_log;
	struct list requester; /* its request, until that is abandoned */
	struct path path;
	uint64_t keep_free_bytes;
	struct page_copy copy;
	enum {
		BACKUP_NEW,
		BACKUP_COPYING,
		BACKUP_ABANDONED,
		BACKUP_ENDED
	} stage;
	int fd;
	bool busy;
};

void backup_init(struct backup *backup, struct store_port *store, struct commit_log *commit_log,
		 const char *directory);
void backup_start(struct backup *backup, struct store_backup *requester);

/* On the thread that commits. */
void backup_take_step(struct backup *backup);

/* Once that thread has stopped. */
void backup_cancel(struct backup *backup);
