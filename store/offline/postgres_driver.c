/*
 * The store driver for PostgreSQL. One thread at a time. Opening a store begins a transaction, so
 * a tool that fails or is killed before its COMMIT changes no row.
 */
#include <string.h>

#include "store/offline/driver.h"
#include "store/postgres/backup.h"
#include "store/postgres/bulk.h"
#include "store/postgres/lease.h"
#include "store/postgres/postgres_store.h"
#include "store/postgres/rows.h"
#include "store/sqlite/offline.h"
#include "store/sqlite/tables/rows.h"

struct pg_offline_store {
	struct offline_store base;
	struct pg_url url;
	struct pg_client client;
	struct store_metadata metadata;
	struct pg_source source;
};

static struct pg_offline_store *pg_of(const struct offline_store *store)
{
	return CONTAINER_OF(store, struct pg_offline_store, base);
}

static const char *directory_of(const char *url, const char *own)
{
	(void)url;
	return own;
}

static void free_store(struct offline_store *store)
{
	struct pg_offline_store *pg = pg_of(store);

	pg_close(&pg->client);
	pg_url_free(&pg->url);
	free(pg);
}

static struct offline_store *create(const char *url, const char *directory, struct status *status)
{
	struct pg_offline_store *pg = NEW(struct pg_offline_store);

	(void)directory;
	if (!pg_url_parse(&pg->url, url, status)) {
		free_store(&pg->base);
		return NULL;
	}
	pg->client.url = &pg->url;
	pg->source = pg_source_of(&pg->client);
	pg->base.label = pg->url.label;
	return &pg->base;
}

static void read_metadata(struct pg_offline_store *pg)
{
	pg->metadata = pg_read_metadata(&pg->client);
	pg->base.rows = pg->metadata.exists ? &pg->source.source : NULL;
	pg->base.marker = (struct store_marker){.identity = pg->metadata.identity,
						.history = pg->metadata.history};
}

/* A starting broker updates the row of `store`, so the lock on that row keeps it out. */
static void lock_out_brokers(struct pg_offline_store *pg)
{
	struct lease_request tool = {.name = "", .alone = true, .lease_ms = pg->base.lease_ms};
	struct store_marker last_run = marker_read(pg->base.directory);
	struct pg_client *client = &pg->client;

	pg_upgrade_schema(client);
	pg_lease_end_stale(client, &tool, &pg->metadata, &last_run);
	pg_execute(client, BEGIN_SNAPSHOT "; SELECT FROM store FOR UPDATE");
	if (client->failure.code == STATUS_BUSY ||
	    pg_query_number(client, "SELECT count(*) FROM beats", PG_NONE))
		status_set(&client->failure, STATUS_BUSY,
			   "A broker is running on %s; stop it, and every other node.",
			   pg->base.label);
	/* The new format takes effect only if the tool commits. */
	pg_raise_format(client);
}

static bool open_store(struct offline_store *store, enum offline_access access,
		       struct status *status)
{
	struct pg_offline_store *pg = pg_of(store);

	pg_connect(&pg->client);
	if (access == OFFLINE_CREATE) {
		pg_check_server(&pg->client);
		pg_create_schema(&pg->client);
	}
	read_metadata(pg);
	if (access == OFFLINE_READ)
		pg_execute(&pg->client, BEGIN_SNAPSHOT);
	else if (pg->metadata.exists)
		lock_out_brokers(pg);
	return pg_report(&pg->client, status);
}

static bool require(const struct offline_store *store, struct status *status)
{
	return store->rows ||
	       status_fail(status, STATUS_NOT_FOUND,
			   "There is no store in %s; check store.url, and its schema.",
			   store->label);
}

static bool is_empty(const struct offline_store *store)
{
	return pg_of(store)->metadata.is_empty;
}

static bool drop(struct offline_store *store, struct buffer *moved_to, struct status *status)
{
	struct pg_client *client = &pg_of(store)->client;

	(void)moved_to;
	pg_drop_schema(client);
	pg_execute(client, "COMMIT");
	return pg_report(client, status) &&
	       (marker_read(store->directory).identity != store->marker.identity ||
		marker_remove(store->directory, status));
}

/* A new history voids the counts of commits in the store markers of all data directories. */
static bool commit_new_history(struct pg_offline_store *pg, struct status *status)
{
	pg_execute(&pg->client,
		   "UPDATE store SET history = history + 1, lacks_commits = false; COMMIT");
	read_metadata(pg);
	return pg_report(&pg->client, status);
}

static bool check(struct offline_store *store, struct check_options options,
		  struct store_report *report, struct status *status)
{
	struct pg_offline_store *pg = pg_of(store);
	bool writes = options.accept_loss || options.for_repair;
	struct store_marker last_run = marker_read(store->directory);
	struct row_check rows = row_check_of(report, NULL);

	if (!offline_store_open_existing(store, writes ? OFFLINE_EXCLUSIVE : OFFLINE_READ,
					 status) ||
	    !row_check_run(&rows, store->rows, status) ||
	    (options.accept_loss && !commit_new_history(pg, status)))
		return false;
	pg_lease_check_marker(&pg->client, &pg->metadata, &last_run);
	return pg_report(&pg->client, status) && report_is_clean(report, store->label, status);
}

static bool free_leaks(struct offline_store *store, const struct store_report *report,
		       struct status *status)
{
	struct pg_client *client = &pg_of(store)->client;
	struct bulk_writer bulk = {.client = client};
	int64_t sums[2] = {0};

	bulk_prepare(client);
	array_each(leak, &report->leaks) {
		int64_t id = (int64_t)leak->id;

		bulk_add(&bulk, BULK_CHANGE_REFS,
			 (struct parameters){PG_NUMBERS(id, leak->entries - leak->durable)});
		bulk_add(&bulk, BULK_DELETE_UNREFERENCED, (struct parameters){PG_NUMBERS(id)});
	}
	bulk_flush(&bulk);
	pg_finish(client, sums);
	PQclear(pg_query(client, "UPDATE store SET bytes = bytes + $1",
			 (struct parameters){PG_NUMBERS(sums[SUM_GROWTH_BYTES])}));
	pg_execute(client, "COMMIT");
	return pg_report(client, status);
}

static bool back_up(struct offline_store *store, struct new_file *file, struct status *status)
{
	return offline_store_open_existing(store, OFFLINE_READ, status) &&
	       pg_backup_write(&pg_of(store)->url, buffer_string(&file->draft), NULL, status);
}

static bool replace(struct offline_store *store, struct store_transfer *transfer,
		    struct status *status)
{
	struct pg_offline_store *pg = pg_of(store);

	return pg_fill(&pg->client, transfer_checked_source(transfer), status) &&
	       transfer_verify(transfer, &pg->source.source, store->label, status) &&
	       commit_new_history(pg, status);
}

static bool restore(struct offline_store *store, const struct restore_options *options,
		    struct store_transfer *transfer, struct status *status)
{
	struct sqlite_source backup = sqlite_source_of(options->path);
	struct store_report report = {0};

	if (!options->print_report(
		    &report, sqlite_check_backup(options->path, options->path, &report, status)) ||
	    !open_store(store, OFFLINE_CREATE, status))
		return false;
	if (!is_empty(store) && !options->force)
		return status_fail(status, STATUS_NOT_EMPTY,
				   "%s holds data; add --force, which replaces it for good, or "
				   "choose another schema.",
				   store->label);
	transfer->source = &backup.source;
	transfer->source_label = options->path;

	bool replaced = replace(store, transfer, status);

	transfer->source = NULL;
	return replaced;
}

static bool same_location(const struct offline_store *a, const struct offline_store *b)
{
	const struct pg_url *one = &pg_of(a)->url;
	const struct pg_url *other = &pg_of(b)->url;

	return strcmp(one->conninfo, other->conninfo) == 0 &&
	       strcmp(one->schema, other->schema) == 0;
}

static bool open_as_source(struct offline_store *store, struct status *status)
{
	return offline_store_open_existing(store, OFFLINE_EXCLUSIVE, status);
}

/* A source that no marker names is the directory's own SQLite file, which is still current. */
static bool finish_migration(const struct offline_store *target, const struct offline_store *source,
			     struct status *status)
{
	return offline_store_write_marker(target, source->directory, !source->marker.identity,
					  status);
}

const struct store_driver postgres_driver = {
	.open_port = postgres_store_open,
	.directory_of = directory_of,
	.create = create,
	.free = free_store,
	.open = open_store,
	.require = require,
	.is_empty = is_empty,
	.drop = drop,
	.check = check,
	.free_leaks = free_leaks,
	.back_up = back_up,
	.restore = restore,
	.same_location = same_location,
	.open_as_source = open_as_source,
	.replace = replace,
	.finish_migration = finish_migration,
	.url_advice = "Put that URL in",
};
