#include "daemon/store_commands.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "cli/commands.h"
#include "daemon/backup_command.h"
#include "daemon/data_directory.h"
#include "daemon/migration.h"
#include "daemon/offline_command.h"
#include "store/sqlite/offline.h"

static bool init(struct offline_command *command, struct status *status)
{
	struct offline_store *store = command->store;

	if (!store->driver->open(store, OFFLINE_READ, status))
		return false;

	bool existed = store->rows;

	if ((!existed && !store->driver->open(store, OFFLINE_CREATE, status)) ||
	    !offline_store_write_marker(store, command->directory, false, status))
		return false;
	printf("The broker of %s may start on %s, which %s.\n", command->directory, store->label,
	       existed ? "was there already and is unchanged" : "is empty");
	return true;
}

static enum exit_status run_init(const struct arguments *arguments)
{
	return offline_command_run(arguments, init, NEEDS_NO_STORE);
}

static bool inspect(struct offline_command *command, struct store_report *report,
		    struct status *status)
{
	struct check_options options = {
		.for_repair = arguments_has(command->arguments, OPTION_REPAIR),
		.accept_loss = arguments_has(command->arguments, OPTION_ACCEPT_LOSS)};

	return command->store->driver->check(command->store, options, report, status);
}

/* Leaks fail a check, although a store with leaks can be used, restored and migrated. */
static bool conclude_check(struct store_report *report, bool usable, struct status *status)
{
	bool leaks = report->leaks.count;

	return offline_print_report(report, usable) &&
	       (!leaks ||
		status_fail(status, STATUS_DAMAGED,
			    "No message is lost, but room is wasted; stop the broker, and "
			    "run \"penstock store check --repair\" on its store."));
}

static bool check_store(struct offline_command *command, struct status *status)
{
	struct store_report report = {0};

	return conclude_check(&report, inspect(command, &report, status), status);
}

static bool repair(struct offline_command *command, struct status *status)
{
	struct store_report report = {0};
	bool sound = inspect(command, &report, status) &&
		     (!report.leaks.count ||
		      command->store->driver->free_leaks(command->store, &report, status));

	if (sound) {
		printf("Messages whose references were corrected: %zu.\n", report.leaks.count);
		array_free(&report.leaks);
	}
	return offline_print_report(&report, sound);
}

static bool salvage(struct offline_command *command, struct status *status)
{
	const struct store_driver *driver = command->store->driver;
	const char *target = arguments_text(command->arguments, OPTION_SALVAGE);
	struct store_report report = {0};

	if (!driver->salvage)
		return status_fail(
			status, STATUS_UNSUPPORTED,
			"--salvage is for SQLite; take a backup, and copy that into a new "
			"data directory as penstock.db.");
	if (sqlite_store_exists(target))
		return status_fail(status, STATUS_NOT_EMPTY,
				   "%s has a store; give a new directory.", target);

	int lock_fd = data_directory_lock(target, status);

	if (lock_fd < 0)
		return false;
	if (!check_store(command, status))
		cli_complain(EXIT_REFUSED, status->detail);

	bool saved = driver->salvage(command->directory, target, &report, status);

	if (saved)
		printf("Messages saved: %" PRIu64 ". Start the broker with --data %s, and it waits "
		       "for \"penstock broker resume\".\n",
		       report.messages, target);
	close(lock_fd);
	return saved;
}

static enum exit_status run_check(const struct arguments *arguments)
{
	bool salvages = arguments_has(arguments, OPTION_SALVAGE);
	bool repairs = arguments_has(arguments, OPTION_REPAIR);
	struct store_report report = {0};
	struct status status;

	if (arguments->operands.count && salvages)
		return cli_misuse(arguments, "--salvage is for a data directory; copy the backup "
					     "into one, as penstock.db.");
	if (repairs &&
	    (arguments->operands.count || salvages || arguments_has(arguments, OPTION_ACCEPT_LOSS)))
		return cli_misuse(arguments,
				  "--repair is for a stopped broker's own store; give no "
				  "backup, --salvage or --accept-loss with it.");
	if (!arguments->operands.count)
		return offline_command_run(arguments,
					   salvages  ? salvage
					   : repairs ? repair
						     : check_store,
					   NEEDS_CURRENT_STORE);
	const char *path = arguments->operands.items[0];

	return conclude_check(&report, sqlite_check_backup(path, path, &report, &status), &status)
		       ? EXIT_DONE
		       : cli_complain(EXIT_REFUSED, status.detail);
}

static bool restore(struct offline_command *command, struct status *status)
{
	struct offline_store *store = command->store;
	struct restore_options options = {.path = command->arguments->operands.items[0],
					  .force = arguments_has(command->arguments, OPTION_FORCE),
					  .print_report = offline_print_report};
	struct store_transfer transfer = offline_begin_transfer(command);
	bool restored = store->driver->restore(store, &options, &transfer, status);

	offline_end_transfer(command, &transfer);
	if (!restored || !offline_store_write_marker(store, command->directory, false, status))
		return false;
	puts("Restored. The broker will start paused, since messages that were consumed "
	     "after the backup will be delivered again.\n"
	     "Look at \"penstock transaction list\", and then run \"penstock broker resume\".");
	return true;
}

static enum exit_status run_restore(const struct arguments *arguments)
{
	return offline_command_run(arguments, restore, NEEDS_NO_STORE);
}

static bool drop(struct offline_command *command, struct status *status)
{
	struct offline_store *store = command->store;
	struct buffer moved_to = {0};

	if (!offline_store_open_existing(store, OFFLINE_EXCLUSIVE, status))
		return false;
	if (!store->driver->is_empty(store) && !arguments_has(command->arguments, OPTION_FORCE))
		return status_fail(
			status, STATUS_NOT_EMPTY,
			"%s holds data; take a backup if you may want it, and add --force.",
			store->label);

	bool dropped = store->driver->drop(store, &moved_to, status);

	if (dropped)
		printf("Dropped %s.\n", store->label);
	offline_print_moved_to(&moved_to);
	return dropped;
}

static enum exit_status run_drop(const struct arguments *arguments)
{
	return offline_command_run(arguments, drop, NEEDS_STORE);
}

const struct command store_commands[] = {
	{"store", "init", "", OPTIONS(SETTINGS_OPTIONS), run_init,
	 "Let the broker start on store.url, whatever it ran on before."},
	{"store", "backup", "FILE", OPTIONS(SETTINGS_OPTIONS, OPTION_URL, OPTION_REASON),
	 backup_command_run, "Write a consistent copy, whether the broker runs or not."},
	{"store", "check", "[BACKUP]",
	 OPTIONS(SETTINGS_OPTIONS, OPTION_REPAIR, OPTION_SALVAGE, OPTION_ACCEPT_LOSS), run_check,
	 "Read all of a stopped broker's store, or of a backup."},
	{"store", "restore", "BACKUP", OPTIONS(SETTINGS_OPTIONS, OPTION_FORCE), run_restore,
	 "Make a backup the store of a stopped broker."},
	{"store", "migrate", "", OPTIONS(SETTINGS_OPTIONS, OPTION_TO, OPTION_FORCE), migration_run,
	 "Copy the whole store --to a postgresql:// URL, or to sqlite."},
	{"store", "drop", "", OPTIONS(SETTINGS_OPTIONS, OPTION_FORCE), run_drop,
	 "Remove the store that store.url names."},
	{0},
};
