/*
 * A backup of the running store. Its step goes back and forth between the loop and the thread that
 * commits, where it takes its turn with the batches.
 */
#pragma once

#include "os/file.h"
#include "store/sqlite/copy.h"
#include "store/sqlite/intake.h"

/* While the step is away, only `asker` and `busy` are the loop's. */
struct backup {
	struct batch step;
	struct store_port *store;
	struct intake *intake;
	struct list asker; /* its request, until that is abandoned */
	struct path path;
	uint64_t keep_free_bytes;
	struct copy copy;
	enum {
		BACKUP_NEW,
		BACKUP_COPYING,
		BACKUP_ABANDONED,
		BACKUP_ENDED
	} stage;
	int fd;
	bool busy;
};

void backup_init(struct backup *backup, struct store_port *store, struct intake *intake,
		 const char *directory);
void backup_start(struct backup *backup, struct store_backup *asker);

/* On the thread that commits. */
void backup_take_step(struct backup *backup);

/* Once that thread has stopped. */
void backup_cancel(struct backup *backup);
