#include "store/sqlite/tables/rows.h"

#include "store/sqlite/tables/page_copy.h"
#include "store/sqlite/tables/schema.h"

/* Each query returns the members of `struct stored_row` that follow `type`, in order. */
static const char *const queries[] = {
	[ROW_RECORD] = "SELECT id, kind, checksum, bytes, 0, x'' FROM records ORDER BY kind, id",
	[ROW_MESSAGE] =
		("SELECT id, coalesce(kept, 1) AS n, head_checksum, head, body_checksum, body"
		 " FROM messages LEFT JOIN claims ON message_id = id WHERE n > 0 ORDER BY id"),
	[ROW_ENTRY] = "SELECT id, 0, checksum, fields, 0, x'' FROM entries ORDER BY id",
	[ROW_PAGE] = "SELECT id, stream, checksum, bytes, 0, x'' FROM pages ORDER BY stream, id",
};

static bool read_rows(struct row_source *source, struct row_sink *sink, struct status *status)
{
	const char *path = CONTAINER_OF(source, struct sqlite_source, source)->path;
	sqlite3_stmt *statements[ROW_TYPE_COUNT] = {0};
	struct database database = {0};
	bool taken = true;

	database_open(&database, path, SQLITE_OPEN_READONLY);
	schema_check(&database);
	schema_read_as_current(&database);
	database_prepare(&database, queries, statements, ROW_TYPE_COUNT);
	for (enum row_type type = 0; type < ROW_TYPE_COUNT; type++) {
		sqlite3_stmt *at = statements[type];

		while (taken && database_step(&database, at))
			taken = sink->put(
				sink,
				&(struct stored_row){.type = type,
						     .id = (uint64_t)sqlite3_column_int64(at, 0),
						     .number = sqlite3_column_int64(at, 1),
						     .checksum = sqlite3_column_int64(at, 2),
						     .bytes = database_column(at, 3),
						     .body_checksum = sqlite3_column_int64(at, 4),
						     .body = database_column(at, 5)},
				status);
	}
	database_close(&database);
	return taken && (!database_failed(&database) ||
			 status_fail(status, database.failure.code, "Cannot read %s: %s", path,
				     database.failure.detail));
}

struct sqlite_source sqlite_source_of(const char *path)
{
	return (struct sqlite_source){.source.read = read_rows, .path = path};
}

enum {
	PUT_CLAIMS = ROW_TYPE_COUNT,
	INSERT_COUNT,
};

static const char *const inserts[] = {
	[ROW_RECORD] = "INSERT INTO records VALUES (?, ?, ?, ?)",
	[ROW_MESSAGE] = "INSERT INTO messages VALUES (?, ?, ?, ?, ?)",
	[ROW_ENTRY] = "INSERT INTO entries VALUES (?, ?, ?)",
	[ROW_PAGE] = "INSERT INTO pages VALUES (?, ?, ?, ?)",
	[PUT_CLAIMS] = "INSERT INTO claims VALUES (?, ?, 0)",
};

struct sqlite_loader {
	struct row_sink sink;
	const char *path;
	struct database database;
	sqlite3_stmt *statements[INSERT_COUNT];
};

static bool check_loader(const struct sqlite_loader *loader, struct status *status)
{
	return !database_failed(&loader->database) ||
	       status_fail(status, loader->database.failure.code, "Cannot write %s: %s",
			   loader->path, loader->database.failure.detail);
}

static bool put_row(struct row_sink *sink, const struct stored_row *row, struct status *status)
{
	struct sqlite_loader *loader = CONTAINER_OF(sink, struct sqlite_loader, sink);
	sqlite3_stmt *insert = loader->statements[row->type];
	int64_t id = (int64_t)row->id;

	if (row->type == ROW_RECORD || row->type == ROW_PAGE)
		database_bind(insert, NUMBERS(row->number, id, row->checksum), BLOBS(row->bytes));
	else if (row->type == ROW_ENTRY)
		database_bind(insert, NUMBERS(id, row->checksum), BLOBS(row->bytes));
	else
		database_bind(insert, NUMBERS(id, row->checksum, row->body_checksum),
			      BLOBS(row->bytes, row->body));
	database_step(&loader->database, insert);
	if (row->type == ROW_MESSAGE && row->number != 1) {
		database_bind(loader->statements[PUT_CLAIMS], NUMBERS(id, row->number), NO_BLOBS);
		database_step(&loader->database, loader->statements[PUT_CLAIMS]);
	}
	return check_loader(loader, status);
}

bool sqlite_fill(const char *path, struct row_source *source, int64_t taken_ms,
		 struct status *status)
{
	struct sqlite_loader loader = {.sink.put = put_row, .path = path};
	struct database *database = &loader.database;

	database_open(database, path, SQLITE_OPEN_READWRITE);
	database_execute(database, "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF");
	schema_create(database);
	database_prepare(database, inserts, loader.statements, INSERT_COUNT);
	database_execute(database, "BEGIN");

	bool filled = check_loader(&loader, status) && source->read(source, &loader.sink, status);

	database_execute(database, "UPDATE commits SET count = 1;" RECOUNT_ROWS "COMMIT");
	if (taken_ms)
		page_copy_mark_as_backup(database, taken_ms);
	database_close(database);
	return filled && check_loader(&loader, status);
}
