#include "store/depot.h"

#include "store/postgres/bulk.h"
#include "store/postgres/lease.h"
#include "store/sqlite/tables/database.h"

/* What a data directory knows of the store's commits then counts no more. */
#define BEGIN_NEW_HISTORY "UPDATE store SET history = history + 1, lacks_commits = false;"

bool depot_init(struct depot *depot, const char *url, const char *directory, struct status *status)
{
	*depot = (struct depot){directory, url_is_postgres(slice_of(url)),
				.path = path_in(directory, DATABASE_FILE)};
	depot->sqlite = sqlite_source_of(depot->path.text);
	depot->client.url = &depot->url;
	depot->postgres = pg_source_of(&depot->client);

	bool valid = !depot->is_postgres || pg_url_parse(&depot->url, url, status);

	depot->label = depot->is_postgres ? depot->url.label : depot->path.text;
	return valid;
}

void depot_close(struct depot *depot)
{
	pg_close(&depot->client);
	pg_url_free(&depot->url);
}

static void take(struct depot *depot, int64_t lease_ms)
{
	struct lease_request tool = {"", true, .lease_ms = lease_ms};
	struct store_marker last_run = marker_read(depot->directory);
	struct pg_client *client = &depot->client;

	pg_upgrade_schema(client);
	pg_lease_end_stale(client, &tool, &depot->metadata, &last_run);
	pg_execute(client, BEGIN_SNAPSHOT "; SELECT FROM store FOR UPDATE");
	if (client->failure.code == STATUS_BUSY ||
	    pg_query_number(client, "SELECT count(*) FROM beats", PG_NONE))
		status_set(&client->failure, STATUS_BUSY,
			   "A broker is running on %s; stop it, and every other node.",
			   depot->label);
	/* This counts only if the tool commits. */
	pg_raise_format(client);
}

bool depot_open(struct depot *depot, enum depot_access access, int64_t lease_ms,
		struct status *status)
{
	struct pg_client *client = &depot->client;

	if (!depot->is_postgres) {
		depot->rows = sqlite_store_exists(depot->directory) ? &depot->sqlite.source : NULL;
		return true;
	}
	pg_connect(client);
	if (access == DEPOT_MAKE) {
		pg_check_server(client);
		pg_create_schema(client);
	}
	depot->metadata = pg_read_metadata(client);
	depot->rows = depot->metadata.exists ? &depot->postgres.source : NULL;
	if (access == DEPOT_LOOK)
		pg_execute(client, BEGIN_SNAPSHOT);
	else if (depot->metadata.exists)
		take(depot, lease_ms);
	return pg_report(client, status);
}

bool depot_require(const struct depot *depot, struct status *status)
{
	if (depot->rows)
		return true;
	if (depot->is_postgres)
		return status_fail(status, STATUS_NOT_FOUND,
				   "There is no store in %s; check store.url, and its schema.",
				   depot->label);
	return status_fail(status, STATUS_NOT_FOUND,
			   "There is no store in %s that this user may read; name the data "
			   "directory with --data, or use sudo.",
			   depot->directory);
}

bool depot_is_empty(const struct depot *depot)
{
	return depot->is_postgres ? depot->metadata.is_empty : !sqlite_holds_data(depot->directory);
}

/* The shipment's source, with a census on the way. */
struct loading {
	struct row_source source;
	struct shipment *shipment;
	struct row_check check;
};

static bool load(struct row_source *source, struct row_sink *sink, struct status *status)
{
	struct loading *loading = CONTAINER_OF(source, struct loading, source);
	struct shipment *shipment = loading->shipment;

	loading->check = row_check_of(&shipment->report, sink);
	loading->check.progress = shipment->progress;
	loading->check.context = shipment->context;
	return row_check_run(&loading->check, shipment->source, status) &&
	       report_is_clean(&shipment->report, shipment->source_label, status);
}

static bool verify(const struct loading *loading, struct row_source *copy, const char *label,
		   struct status *status)
{
	struct store_report report = {0};
	struct row_check check = row_check_of(&report, NULL);

	check.progress = loading->shipment->progress;
	check.context = loading->shipment->context;

	bool same = row_check_run(&check, copy, status) &&
		    ((!report.fault_count && row_check_equal(&check, &loading->check)) ||
		     status_fail(status, STATUS_DAMAGED,
				 "What was read back from %s differs from what was written, so "
				 "nothing was changed; check its disk, and try again.",
				 label));

	report_free(&report);
	return same;
}

static bool replace_sqlite(struct depot *depot, struct loading *loading, struct status *status)
{
	struct new_file file;

	if (!file_begin(&file, depot->path.text, status))
		return false;
	file_give_to_owner(file.fd, depot->directory);

	struct sqlite_source draft = sqlite_source_of(buffer_string(&file.draft));
	bool ready = sqlite_fill(draft.path, &loading->source, 0, status) &&
		     verify(loading, &draft.source, depot->label, status) &&
		     sqlite_move_aside(depot->directory, &loading->shipment->kept, status);

	return file_end(&file, ready, status) &&
	       sqlite_reset_commit_counter(depot->directory, status);
}

static bool commit_new_history(struct depot *depot, struct status *status)
{
	pg_execute(&depot->client, BEGIN_NEW_HISTORY "COMMIT");
	depot->metadata = pg_read_metadata(&depot->client);
	return pg_report(&depot->client, status);
}

bool depot_replace(struct depot *depot, struct shipment *shipment, struct status *status)
{
	struct loading loading = {{load}, .shipment = shipment};

	if (!depot->is_postgres)
		return replace_sqlite(depot, &loading, status);
	return pg_fill(&depot->client, &loading.source, status) &&
	       verify(&loading, &depot->postgres.source, depot->label, status) &&
	       commit_new_history(depot, status);
}

bool depot_move_in(const struct depot *depot, const char *directory, bool sqlite_is_current,
		   struct status *status)
{
	struct store_marker marker = {depot->metadata.identity, depot->metadata.history,
				      .sqlite_is_current = sqlite_is_current};

	return depot->is_postgres ? marker_write(directory, &marker, status)
				  : marker_remove(directory, status);
}

bool depot_accept_loss(struct depot *depot, struct status *status)
{
	return commit_new_history(depot, status);
}

bool depot_free_leaks(struct depot *depot, const struct store_report *report, struct status *status)
{
	struct pg_client *client = &depot->client;
	struct bulk_writer bulk = {.client = client};
	int64_t sums[2] = {0};

	if (!depot->is_postgres)
		return sqlite_free_leaks(depot->directory, report, status);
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

bool depot_drop(struct depot *depot, struct buffer *kept, struct status *status)
{
	if (!depot->is_postgres)
		return sqlite_move_aside(depot->directory, kept, status) &&
		       sqlite_reset_commit_counter(depot->directory, status);
	pg_drop_schema(&depot->client);
	pg_execute(&depot->client, "COMMIT");
	return pg_report(&depot->client, status) &&
	       (marker_read(depot->directory).identity != depot->metadata.identity ||
		marker_remove(depot->directory, status));
}
