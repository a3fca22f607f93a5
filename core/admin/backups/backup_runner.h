/*
 * Takes one backup at a time, or only surveys the directory. Loop thread.
 *
 * A backup has three steps: a survey of the directory, the store's own copy in the data directory,
 * and a task that moves that copy to the directory. So the store's threads never touch the
 * directory, and one that is slow or hangs delays no message.
 */
#pragma once

#include "admin/backups/directory_task.h"
#include "admin/state/admin.h"

enum runner_step {
	RUNNER_IDLE,
	RUNNER_SURVEYING,
	RUNNER_AWAITING_STORE, /* which is making a backup for someone else */
	RUNNER_COPYING,
	RUNNER_WRITING,
	RUNNER_ENDED,
};

struct run_request {
	struct path directory; /* empty if none is set */
	struct slice series;
	struct known_directory known;
	bool may_create;
	bool takes_backup; /* or else it only surveys */
};

struct run_result {
	struct status failure;
	struct status directory_fault; /* why the survey or the pruning failed */
	bool has_listed;
	kept_backups kept;
	uint64_t identity;
	bool is_replaced; /* the survey found neither the known directory nor its newest backup */
	int64_t taken_ms;
	uint64_t bytes;
};

/* Starts zeroed, but for the first three members. */
struct backup_runner {
	struct admin *admin;
	int wake_fd;
	backup_check *check;

	enum runner_step step;
	struct run_request request;
	struct buffer series; /* storage for the request's */
	struct store_backup copy;
	int64_t ask_store_at_ms; /* steady time */
	struct directory_task *task;
	ARRAY_OF(struct directory_task *) cancelled; /* tasks that have not ended yet */
	struct run_result result;                    /* complete in RUNNER_ENDED */
};

/* Sets `status` to say that backup.directory is empty. Returns false. */
bool backup_fail_for_no_directory(struct status *status);

/* The runner must be idle. */
void backup_runner_start(struct backup_runner *runner, const struct run_request *request);

/* Call in each turn of the loop. */
void backup_runner_advance(struct backup_runner *runner);

/* Cancels the run, or drops its result, and so makes the runner idle. */
void backup_runner_reset(struct backup_runner *runner);

/* Gives cancelled tasks a moment to delete their drafts, and leaves behind those that hang. */
void backup_runner_free(struct backup_runner *runner);
