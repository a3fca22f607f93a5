/*
 * A backup of the running store. It is a SQLite file, like every backup, so it fits either store.
 * Called on the loop thread; a thread of its own reads one snapshot of the whole cluster's data.
 */
#pragma once

#include <stdatomic.h>

#include "os/file.h"
#include "os/worker.h"
#include "store/codec.h"
#include "store/postgres/site.h"

/* Start with snapshot_init(). */
struct snapshot {
	struct link link; /* the worker's */
	const struct site *site;
	struct path path;
	int wake_fd;
	struct worker *worker; /* while one is being made */
	struct list asker;     /* its request, until that is abandoned */
	atomic_bool abandoned;
	int fd;
	struct status failure;
};

void snapshot_init(struct snapshot *snapshot, const struct site *site, const char *directory,
		   int wake_fd);
void snapshot_start(struct snapshot *snapshot, struct store_backup *asker);
void snapshot_poll(struct snapshot *snapshot);
void snapshot_cancel(struct snapshot *snapshot);

/* The same at once, into the empty file at `path`. It gives up once `*abandoned`. */
bool snapshot_write(const struct site *site, const char *path, const atomic_bool *abandoned,
		    struct status *status);
