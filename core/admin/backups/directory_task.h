/*
 * Runs one operation of backup_directory.h on a thread of its own. Loop thread.
 *
 * A dead mount can block that thread for ever, so nothing waits for it: a task that is no longer
 * wanted is cancelled, and freed whenever it ends.
 */
#pragma once

#include "admin/backups/backup_directory.h"
#include "base/list.h"

struct directory_task {
	/* Until the task has ended, only `path` and the atomic members may be used. */
	struct backup_directory directory;
	struct new_backup backup; /* its `fd` is -1 in a survey */
	int wake_fd;
	struct worker *worker;
	struct link item;
	struct worker *discarder; /* empties the copy of the store after a cancellation, or NULL */
	struct link discarder_item;
};

struct directory_task_spec {
	const char *path;
	struct slice series;
	bool may_create;
	const struct new_backup *backup; /* NULL for a survey; the task takes its descriptor */
	int wake_fd;                     /* an eventfd, signalled when the task ends */
};

/* NULL if the thread cannot be started. */
struct directory_task *directory_task_start(const struct directory_task_spec *spec,
					    struct status *status);

bool directory_task_has_ended(const struct directory_task *task);

/* Asks the task to end, and frees its space on the store's disk even if it hangs. Call it once. */
void directory_task_cancel(struct directory_task *task);

/* The task must have ended. */
void directory_task_free(struct directory_task *task);
