/*
 * The store driver for SQLite. One thread at a time. A replaced or dropped database is only moved
 * to a folder in the data directory, never deleted.
 */
#include "store/offline/driver.h"
#include "store/sqlite/offline.h"
#include "store/sqlite/sqlite_store.h"
#include "store/sqlite/tables/database.h"
#include "store/sqlite/tables/rows.h"

struct sqlite_offline_store {
	struct offline_store base;
	struct path path; /* of the database file */
	struct sqlite_source source;
};

static struct sqlite_offline_store *sqlite_of(const struct offline_store *store)
{
	return CONTAINER_OF(store, struct sqlite_offline_store, base);
}

/* Whether the directory's broker has run on PostgreSQL since the database file was written. */
static bool is_out_of_date(const struct store_marker *marker)
{
	return marker->identity && !marker->sqlite_is_current;
}

static struct store_port *open_port(const struct store_options *options, struct status *status)
{
	struct store_marker marker = marker_read(options->directory);

	if (is_out_of_date(&marker)) {
		status_set(
			status, STATUS_NOT_EMPTY,
			"The broker of %s last ran on PostgreSQL, and SQLite lacks its data; set "
			"store.url back and run \"penstock store migrate --to sqlite\", or run "
			"\"penstock store init\" to go on without it.",
			options->directory);
		return NULL;
	}
	if (marker.identity && !marker_remove(options->directory, status))
		return NULL;
	return sqlite_store_open(options->directory, options->wake_fd, status);
}

/* Accepts `sqlite`, `sqlite:DIR` and `sqlite://DIR`. */
static const char *directory_of(const char *url, const char *own)
{
	struct slice scheme;
	struct slice rest;

	slice_cut(slice_of(url), ':', &scheme, &rest);
	slice_take_prefix(&rest, "//");
	if (!slice_is_any_case(scheme, "sqlite"))
		return NULL;
	return rest.length ? rest.data : own;
}

static struct offline_store *create(const char *url, const char *directory, struct status *status)
{
	struct sqlite_offline_store *sqlite = NEW(struct sqlite_offline_store);

	(void)url;
	(void)status;
	sqlite->path = path_in(directory, DATABASE_FILE);
	sqlite->source = sqlite_source_of(sqlite->path.text);
	sqlite->base.label = sqlite->path.text;
	return &sqlite->base;
}

static void free_store(struct offline_store *store)
{
	free(sqlite_of(store));
}

static bool open_store(struct offline_store *store, enum offline_access access,
		       struct status *status)
{
	(void)access;
	(void)status;
	store->rows =
		sqlite_store_exists(store->directory) ? &sqlite_of(store)->source.source : NULL;
	return true;
}

static bool require(const struct offline_store *store, struct status *status)
{
	return sqlite_store_exists(store->directory) ||
	       status_fail(status, STATUS_NOT_FOUND,
			   "There is no store in %s that this user may read; name the data "
			   "directory with --data, or use sudo.",
			   store->directory);
}

static bool is_empty(const struct offline_store *store)
{
	return !sqlite_holds_data(store->directory);
}

static bool drop(struct offline_store *store, struct buffer *moved_to, struct status *status)
{
	return sqlite_move_aside(store->directory, moved_to, status) &&
	       sqlite_reset_commit_counter(store->directory, status);
}

static bool check(struct offline_store *store, struct check_options options,
		  struct store_report *report, struct status *status)
{
	(void)options;
	return sqlite_check_store(store->directory, report, status);
}

static bool free_leaks(struct offline_store *store, const struct store_report *report,
		       struct status *status)
{
	return sqlite_free_leaks(store->directory, report, status);
}

static bool back_up(struct offline_store *store, struct new_file *file, struct status *status)
{
	return sqlite_back_up(store->directory, file, status);
}

/* A backup is a SQLite file already, so it is copied byte for byte, not row by row. */
static bool restore(struct offline_store *store, const struct restore_options *options,
		    struct store_transfer *transfer, struct status *status)
{
	struct store_report report = {0};

	if (sqlite_store_exists(store->directory) && !options->force)
		return status_fail(status, STATUS_NOT_EMPTY,
				   "%s has a store; add --force, which moves it to a folder there, "
				   "or choose another directory with --data.",
				   store->directory);
	return options->print_report(&report, sqlite_restore(store->directory, options->path,
							     &report, &transfer->moved_to, status));
}

static bool require_current(const struct offline_store *store, struct status *status)
{
	struct store_marker marker = marker_read(store->directory);

	return !is_out_of_date(&marker) ||
	       status_fail(status, STATUS_WRONG_STATE,
			   "The broker of %s has run on PostgreSQL since, so its SQLite "
			   "store is out of date; set store.url to the one that it ran on.",
			   store->directory);
}

static bool open_as_source(struct offline_store *store, struct status *status)
{
	return require_current(store, status) &&
	       offline_store_open_existing(store, OFFLINE_EXCLUSIVE, status) &&
	       sqlite_replay_log(store->directory, status);
}

static bool is_superseded_by(const struct offline_store *store, const struct offline_store *source)
{
	uint64_t identity = marker_read(store->directory).identity;

	return identity && identity == source->marker.identity;
}

static bool replace(struct offline_store *store, struct store_transfer *transfer,
		    struct status *status)
{
	struct new_file file;

	if (!file_begin(&file, sqlite_of(store)->path.text, status))
		return false;
	file_give_to_owner(file.fd, store->directory);

	struct sqlite_source draft = sqlite_source_of(buffer_string(&file.draft));
	bool ready = sqlite_fill(draft.path, transfer_checked_source(transfer), 0, status) &&
		     transfer_verify(transfer, &draft.source, store->label, status) &&
		     sqlite_move_aside(store->directory, &transfer->moved_to, status);

	return file_end(&file, ready, status) &&
	       sqlite_reset_commit_counter(store->directory, status);
}

static bool finish_migration(const struct offline_store *target, const struct offline_store *source,
			     struct status *status)
{
	return offline_store_write_marker(source, target->directory, true, status);
}

const struct store_driver sqlite_driver = {
	.open_port = open_port,
	.directory_of = directory_of,
	.create = create,
	.require_files = require,
	.require_current = require_current,
	.free = free_store,
	.open = open_store,
	.require = require,
	.is_empty = is_empty,
	.drop = drop,
	.check = check,
	.free_leaks = free_leaks,
	.salvage = sqlite_salvage,
	.back_up = back_up,
	.restore = restore,
	.same_location = offline_store_same_directory,
	.open_as_source = open_as_source,
	.is_superseded_by = is_superseded_by,
	.replace = replace,
	.finish_migration = finish_migration,
	.url_advice = "Clear",
};
