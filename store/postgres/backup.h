/*
 * An online backup of a PostgreSQL store. Like every backup it is a SQLite file, so it can be
 * restored into either store. Called on the loop thread; a thread of its own reads one snapshot of
 * the whole cluster's data. At most one backup runs at a time.
 */
#pragma once

#include <stdatomic.h>

#include "os/worker.h"
#include "store/common/backup_file.h"
#include "store/common/codec.h"
#include "store/postgres/url.h"

/* Initialise with pg_backup_init(). */
struct pg_backup {
	struct link link; /* the work item for `worker` */
	const struct pg_url *url;
	struct backup_file file;
	int wake_fd;
	struct worker *worker; /* NULL unless a backup is running */
	atomic_bool abandoned;
	struct status failure;
};

void pg_backup_init(struct pg_backup *backup, const struct pg_url *url, const char *directory,
		    int wake_fd);
void pg_backup_start(struct pg_backup *backup, struct store_backup *requester);
void pg_backup_poll(struct pg_backup *backup);
void pg_backup_cancel(struct pg_backup *backup);

/*
 * Writes a backup into the empty file at `path`, blocking. Unless `online` is NULL, it fails once
 * that is abandoned or its disk runs short.
 */
bool pg_backup_write(const struct pg_url *url, const char *path, struct pg_backup *online,
		     struct status *status);
