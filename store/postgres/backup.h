/*
 * A backup of the running store. It is a SQLite file, like every backup, so it fits either store.
 * Called on the loop thread; a thread of its own reads one snapshot of the whole cluster's data.
 */
#pragma once

#include <stdatomic.h>

#include "os/file.h"
#include "os/worker.h"
#include "store/common/codec.h"
#include "store/postgres/url.h"

/* Start with pg_backup_init(). */
struct pg_backup {
	struct link link; /* the worker's */
	const struct pg_url *url;
	struct path path;
	int wake_fd;
	struct worker *worker; /* while one is being made */
	struct list requester; /* its request, until that is abandoned */
	atomic_bool abandoned;
	int fd;
	struct status failure;
};

void pg_backup_init(struct pg_backup *backup, const struct pg_url *url, const char *directory,
		    int wake_fd);
void pg_backup_start(struct pg_backup *backup, struct store_backup *requester);
void pg_backup_poll(struct pg_backup *backup);
void pg_backup_cancel(struct pg_backup *backup);

/* The same at once, into the empty file at `path`. It gives up once `*abandoned`. */
bool pg_backup_write(const struct pg_url *url, const char *path, const atomic_bool *abandoned,
		     struct status *status);
