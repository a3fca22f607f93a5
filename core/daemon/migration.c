/* penstock store migrate. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "daemon/data_directory.h"
#include "daemon/offline_command.h"
#include "store/common/marker.h"

struct migration {
	struct offline_command *command;
	struct depot *source;
	struct depot target;
	int lock_fd; /* of the target's directory, if that is another */
};

/* Takes `sqlite`, `sqlite:DIR` and `sqlite://DIR`. NULL for anything else. */
static const char *sqlite_directory(const char *to, const char *own)
{
	struct slice scheme;
	struct slice rest;

	slice_cut(slice_of(to), ':', &scheme, &rest);
	slice_take_prefix(&rest, "//");
	if (!slice_is_any_case(scheme, "sqlite"))
		return NULL;
	return rest.length ? rest.data : own;
}

static bool is_same_file(const struct depot *a, const struct depot *b)
{
	char one[PATH_MAX];
	char other[PATH_MAX];

	return realpath(a->directory, one) && realpath(b->directory, other) &&
	       strcmp(one, other) == 0;
}

/* The setting may have been changed already, and the source is then the directory's own file. */
static bool find_source(struct migration *migration, struct status *status)
{
	struct depot *source = migration->source;
	const struct depot *target = &migration->target;
	bool is_target =
		source->is_postgres
			? target->is_postgres &&
				  strcmp(source->url.conninfo, target->url.conninfo) == 0 &&
				  strcmp(source->url.schema, target->url.schema) == 0
			: !target->is_postgres && is_same_file(source, target);

	if (is_target && (!source->is_postgres || !sqlite_store_exists(source->directory)))
		return status_fail(status, STATUS_INVALID,
				   "%s is the store that store.url names; give that setting the "
				   "store to copy from, as with --set store.url=URL.",
				   target->label);
	if (is_target) {
		depot_close(source);
		depot_init(source, "", migration->command->directory, status);
	}

	struct store_marker marker = marker_read(source->directory);

	if (!source->is_postgres && marker.identity && !marker.sqlite_is_current)
		return status_fail(status, STATUS_WRONG_STATE,
				   "The broker of %s has run on PostgreSQL since, so its SQLite "
				   "store is out of date; set store.url to the one that it ran on.",
				   source->directory);
	return offline_open(migration->command, source, DEPOT_TAKE, status) &&
	       depot_require(source, status) &&
	       (source->is_postgres || sqlite_replay_log(source->directory, status));
}

static bool open_target(struct migration *migration, struct status *status)
{
	struct depot *source = migration->source;
	struct depot *target = &migration->target;

	if (!target->is_postgres && !is_same_file(source, target) &&
	    (migration->lock_fd = data_directory_lock(target->directory, status)) < 0)
		return false;
	if (source->is_postgres && target->is_postgres) {
		if (!offline_open(migration->command, target, DEPOT_LOOK, status))
			return false;
		if (target->metadata.identity == source->metadata.identity)
			return status_fail(
				status, STATUS_INVALID,
				"%s is the source under another URL; choose another schema.",
				target->label);
	}
	return offline_open(migration->command, target, DEPOT_MAKE, status);
}

/* As it is after a run that was interrupted at its very end. */
static bool is_copied(struct migration *migration, struct store_report *report)
{
	struct store_report other = {0};
	struct row_check source = row_check_of(report, NULL);
	struct row_check target = row_check_of(&other, NULL);
	struct status unused;
	bool same = row_check_run(&source, migration->source->rows, &unused) &&
		    row_check_run(&target, migration->target.rows, &unused) &&
		    row_check_equal(&source, &target) && !report->fault_count && !other.fault_count;

	report_free(&other);
	report_free(report);
	return same;
}

static bool copy(struct migration *migration, struct store_report *report, struct status *status)
{
	struct depot *source = migration->source;
	struct depot *target = &migration->target;
	struct shipment shipment = {source->rows, .source_label = source->label};
	/* The file that an earlier migration left behind is only moved aside. */
	bool is_left_behind = !target->is_postgres && source->is_postgres &&
			      marker_read(target->directory).identity == source->metadata.identity;

	if (!depot_is_empty(target) && !is_left_behind &&
	    !arguments_has(migration->command->arguments, OPTION_FORCE))
		return is_copied(migration, report) ||
		       status_fail(status, STATUS_NOT_EMPTY,
				   "%s holds other data; choose an empty store, or add --force to "
				   "replace it.",
				   target->label);

	bool copied = offline_replace(migration->command, target, &shipment, status);

	*report = shipment.report;
	return copied;
}

/* Until the broker next starts, it may start on either. */
static bool note_move(const struct migration *migration, struct status *status)
{
	const struct depot *source = migration->source;
	const struct depot *target = &migration->target;

	if (target->is_postgres)
		return depot_move_in(target, source->directory, !source->is_postgres, status);
	return depot_move_in(source, target->directory, true, status);
}

static bool migrate(struct offline_command *command, struct status *status)
{
	const char *to = arguments_text(command->arguments, OPTION_TO);
	const char *directory = sqlite_directory(to, command->directory);
	struct migration migration = {command, &command->depot, .lock_fd = -1};
	struct store_report report = {0};
	bool migrated = depot_init(&migration.target, to,
				   directory ? directory : command->directory, status) &&
			find_source(&migration, status) && open_target(&migration, status) &&
			copy(&migration, &report, status) && note_move(&migration, status);

	if (migrated)
		printf("Copied to %s, and verified by checksum. Waiting messages: %" PRIu64 ".\n"
		       "The source is unchanged. %s store.url, and start the broker.\n",
		       migration.target.label, report.messages,
		       migration.target.is_postgres ? "Put that URL in" : "Clear");
	depot_close(&migration.target);
	if (migration.lock_fd >= 0)
		close(migration.lock_fd);
	return migrated;
}

enum exit_status migration_run(const struct arguments *arguments)
{
	const char *to = arguments_text(arguments, OPTION_TO);

	if (!to || (!url_is_postgres(slice_of(to)) && !sqlite_directory(to, "")))
		return cli_misuse(
			arguments,
			"--to needs the new store: a postgresql:// URL, sqlite for the data "
			"directory's own, or sqlite:DIR.");
	return offline_command_run(arguments, migrate, true);
}
