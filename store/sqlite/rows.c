#include "store/sqlite/rows.h"

#include "store/sqlite/copy.h"
#include "store/sqlite/schema.h"

/* Each gives the members of a row, in their order. */
static const char *const queries[] = {
	[ROW_RECORD] = "SELECT id, kind, checksum, bytes, 0, x'' FROM records ORDER BY kind, id",
	[ROW_MESSAGE] =
		("SELECT id, coalesce(kept, 1) AS n, head_checksum, head, body_checksum, body"
		 " FROM messages LEFT JOIN claims ON message_id = id WHERE n > 0 ORDER BY id"),
	[ROW_ENTRY] = "SELECT id, 0, checksum, fields, 0, x'' FROM entries ORDER BY id",
};

static bool read_rows(struct row_source *source, struct row_sink *sink, struct status *status)
{
	const char *path = CONTAINER_OF(source, struct sqlite_source, source)->path;
	sqlite3_stmt *statements[ROW_TYPE_COUNT] = {0};
	struct database database = {0};
	bool taken = true;

	database_open(&database, path, SQLITE_OPEN_READONLY);
	schema_check(&database);
	database_prepare(&database, queries, statements, ROW_TYPE_COUNT);
	for (enum row_type type = 0; type < ROW_TYPE_COUNT; type++) {
		sqlite3_stmt *at = statements[type];

		while (taken && database_step(&database, at))
			taken = sink->put(
				sink,
				&(struct row){type, (uint64_t)sqlite3_column_int64(at, 0),
					      sqlite3_column_int64(at, 1),
					      sqlite3_column_int64(at, 2), database_column(at, 3),
					      sqlite3_column_int64(at, 4), database_column(at, 5)},
				status);
	}
	database_close(&database);
	return taken && (!database_failed(&database) ||
			 status_fail(status, database.failure.code, "Cannot read %s: %s", path,
				     database.failure.detail));
}

struct sqlite_source sqlite_source_of(const char *path)
{
	return (struct sqlite_source){{read_rows}, path};
}

enum {
	PUT_CLAIMS = ROW_TYPE_COUNT,
	INSERT_COUNT,
};

static const char *const inserts[] = {
	[ROW_RECORD] = "INSERT INTO records VALUES (?, ?, ?, ?)",
	[ROW_MESSAGE] = "INSERT INTO messages VALUES (?, ?, ?, ?, ?)",
	[ROW_ENTRY] = "INSERT INTO entries VALUES (?, ?, ?)",
	[PUT_CLAIMS] = "INSERT INTO claims VALUES (?, ?, 0)",
};

struct filling {
	struct row_sink sink;
	const char *path;
	struct database database;
	sqlite3_stmt *statements[INSERT_COUNT];
};

static bool is_well(const struct filling *filling, struct status *status)
{
	return !database_failed(&filling->database) ||
	       status_fail(status, filling->database.failure.code, "Cannot write %s: %s",
			   filling->path, filling->database.failure.detail);
}

static bool put_row(struct row_sink *sink, const struct row *row, struct status *status)
{
	struct filling *filling = CONTAINER_OF(sink, struct filling, sink);
	sqlite3_stmt *insert = filling->statements[row->type];
	int64_t id = (int64_t)row->id;

	if (row->type == ROW_RECORD)
		database_bind(insert, NUMBERS(row->number, id, row->checksum), BLOBS(row->bytes));
	else if (row->type == ROW_ENTRY)
		database_bind(insert, NUMBERS(id, row->checksum), BLOBS(row->bytes));
	else
		database_bind(insert, NUMBERS(id, row->checksum, row->body_checksum),
			      BLOBS(row->bytes, row->body));
	database_step(&filling->database, insert);
	if (row->type == ROW_MESSAGE && row->number != 1) {
		database_bind(filling->statements[PUT_CLAIMS], NUMBERS(id, row->number), NO_BLOBS);
		database_step(&filling->database, filling->statements[PUT_CLAIMS]);
	}
	return is_well(filling, status);
}

bool sqlite_fill(const char *path, struct row_source *source, int64_t taken_ms,
		 struct status *status)
{
	struct filling filling = {{put_row}, .path = path};
	struct database *database = &filling.database;

	database_open(database, path, SQLITE_OPEN_READWRITE);
	database_execute(database, "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF");
	schema_create(database);
	database_prepare(database, inserts, filling.statements, INSERT_COUNT);
	database_execute(database, "BEGIN");

	bool filled = is_well(&filling, status) && source->read(source, &filling.sink, status);

	database_execute(database, "UPDATE commits SET count = 1;" RECOUNT_ROWS "COMMIT");
	if (taken_ms)
		copy_mark_as_backup(database, taken_ms);
	database_close(database);
	return filled && is_well(&filling, status);
}
