/*
 * What the commands on a stopped broker's store share: its settings, its lock and its reports.
 */
#pragma once

#include "cli/progress.h"
#include "daemon/local_config.h"
#include "store/depot.h"

struct offline_command {
	const struct arguments *arguments;
	const struct settings *settings;
	const char *directory;
	struct depot depot; /* the store that the settings name; not yet open */
	struct progress progress;
};

typedef bool offline_work(struct offline_command *command, struct status *status);

/* With `needs_store`, it makes no data directory for a SQLite store that is not there. */
enum exit_status offline_command_run(const struct arguments *arguments, offline_work *work,
				     bool needs_store);

/* Opens a depot with the patience of these settings. */
bool offline_open(const struct offline_command *command, struct depot *depot,
		  enum depot_access access, struct status *status);

/* Fills the depot, showing progress, and says where a SQLite store that was there has gone. */
bool offline_replace(struct offline_command *command, struct depot *depot,
		     struct shipment *shipment, struct status *status);

/* Prints its faults and leaks, or that it is sound, and frees them. Returns `usable`. */
bool offline_print_report(struct store_report *report, bool usable);
void offline_print_faults(struct store_report *report);

/* Frees it. */
void offline_print_kept(struct buffer *kept);

/* migration.c */
enum exit_status migration_run(const struct arguments *arguments);
