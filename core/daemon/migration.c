#include "daemon/migration.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "daemon/data_directory.h"
#include "daemon/offline_command.h"

/* The source is the command's own store. */
struct migration {
	struct offline_command *command;
	struct offline_store *target;
	int lock_fd; /* of the target's data directory, if that is not the source's; else -1 */
};

static bool same_location(const struct offline_store *a, const struct offline_store *b)
{
	return a->driver == b->driver && a->driver->same_location(a, b);
}

/* If store.url names the target already, the source is the data directory's own SQLite store. */
static bool choose_source(struct migration *migration, struct status *status)
{
	struct offline_command *command = migration->command;
	const struct offline_store *target = migration->target;

	if (!same_location(command->store, target))
		return true;
	offline_store_free(command->store);
	command->store = offline_store_create("", command->directory, target->lease_ms, status);
	return (!same_location(command->store, target) &&
		offline_store_open_existing(command->store, OFFLINE_READ, status)) ||
	       status_fail(status, STATUS_INVALID,
			   "%s is the store that store.url names; give that setting the "
			   "store to copy from, as with --set store.url=URL.",
			   target->label);
}

static bool open_target(struct migration *migration, struct status *status)
{
	const struct offline_store *source = migration->command->store;
	struct offline_store *target = migration->target;

	if (!offline_store_same_directory(source, target) &&
	    (migration->lock_fd = data_directory_lock(target->directory, status)) < 0)
		return false;
	/* Two URLs can lead to one store, and opening it exclusively twice would wait for ever. */
	if (source->marker.identity) {
		if (!target->driver->open(target, OFFLINE_READ, status))
			return false;
		if (target->marker.identity == source->marker.identity)
			return status_fail(
				status, STATUS_INVALID,
				"%s is the source under another URL; choose another schema.",
				target->label);
	}
	return target->driver->open(target, OFFLINE_CREATE, status);
}

/* True after a migration that was interrupted between its commit and writing the store marker. */
static bool is_copied(struct migration *migration, struct store_report *report)
{
	struct store_report other = {0};
	struct row_check source = row_check_of(report, NULL);
	struct row_check target = row_check_of(&other, NULL);
	struct status unused;
	bool same = row_check_run(&source, migration->command->store->rows, &unused) &&
		    row_check_run(&target, migration->target->rows, &unused) &&
		    row_check_equal(&source, &target) && !report->fault_count && !other.fault_count;

	report_free(&other);
	report_free(report);
	return same;
}

static bool may_replace_target(const struct migration *migration)
{
	const struct offline_store *target = migration->target;
	const struct store_driver *driver = target->driver;

	return driver->is_empty(target) ||
	       (driver->is_superseded_by &&
		driver->is_superseded_by(target, migration->command->store)) ||
	       arguments_has(migration->command->arguments, OPTION_FORCE);
}

static bool copy(struct migration *migration, struct store_report *report, struct status *status)
{
	struct offline_command *command = migration->command;
	struct offline_store *target = migration->target;

	if (!may_replace_target(migration))
		return is_copied(migration, report) ||
		       status_fail(status, STATUS_NOT_EMPTY,
				   "%s holds other data; choose an empty store, or add --force to "
				   "replace it.",
				   target->label);

	struct store_transfer transfer = offline_begin_transfer(command);

	transfer.source = command->store->rows;
	transfer.source_label = command->store->label;

	bool copied = target->driver->replace(target, &transfer, status);

	offline_end_transfer(command, &transfer);
	*report = transfer.report;
	return copied;
}

static bool migrate(struct offline_command *command, struct status *status)
{
	const char *to = arguments_text(command->arguments, OPTION_TO);
	const char *directory = store_driver_for(to)->directory_of(to, command->directory);
	struct offline_store *target =
		offline_store_create(to, directory, command->store->lease_ms, status);
	struct migration migration = {.command = command, .target = target, .lock_fd = -1};
	struct store_report report = {0};
	bool migrated = target && choose_source(&migration, status) &&
			command->store->driver->open_as_source(command->store, status) &&
			open_target(&migration, status) && copy(&migration, &report, status) &&
			target->driver->finish_migration(target, command->store, status);

	if (migrated)
		printf("Copied to %s, and verified by checksum. Waiting messages: %" PRIu64 ".\n"
		       "The source is unchanged. %s store.url, and start the broker.\n",
		       target->label, report.messages, target->driver->url_advice);
	offline_store_free(target);
	if (migration.lock_fd >= 0)
		close(migration.lock_fd);
	return migrated;
}

enum exit_status migration_run(const struct arguments *arguments)
{
	const char *to = arguments_text(arguments, OPTION_TO);

	if (!to || !store_driver_for(to)->directory_of(to, ""))
		return cli_misuse(
			arguments,
			"--to needs the new store: a postgresql:// URL, sqlite for the data "
			"directory's own, or sqlite:DIR.");
	return offline_command_run(arguments, migrate, NEEDS_STORE);
}
