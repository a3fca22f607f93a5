/*
 * What the `penstock store` commands share: the settings, the data directory's lock, and the
 * printing of progress and reports. Main thread.
 */
#pragma once

#include "cli/progress.h"
#include "daemon/local_config.h"
#include "store/offline/driver.h"

struct offline_command {
	const struct arguments *arguments;
	const struct settings *settings;
	const char *directory;
	struct offline_store *store; /* that store.url names; owned, and not yet open */
	struct progress progress;
};

typedef bool offline_work(struct offline_command *command, struct status *status);

/* What a command requires of a SQLite store. Each includes the one before. */
enum offline_need {
	NEEDS_NO_STORE,
	NEEDS_STORE,         /* so that a mistyped --data creates no directory */
	NEEDS_CURRENT_STORE, /* not one that a migration has left behind */
};

/* Checks `need`, runs `work` with the data directory locked, and prints any failure. */
enum exit_status offline_command_run(const struct arguments *arguments, offline_work *work,
				     enum offline_need need);

/* Returns a transfer that shows its progress on the terminal. */
struct store_transfer offline_begin_transfer(struct offline_command *command);

/* Prints the transfer's results and frees them, keeping the counts of its report. */
void offline_end_transfer(struct offline_command *command, struct store_transfer *transfer);

/* Prints the report's faults and leaks, or that all is sound, and frees them. Returns `usable`. */
bool offline_print_report(struct store_report *report, bool usable);

/* Prints the folder to which a SQLite store was moved, if any, and frees the buffer. */
void offline_print_moved_to(struct buffer *moved_to);
