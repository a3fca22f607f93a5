/*
 * What SQLite alone can do, with no broker and no network: a row for each body and one for each
 * entry, committed with a sync. With batches of more than one, each commit also deletes the batch
 * before it, as consumers would have it do. Prints messages a second.
 *
 * Usage: bare-sqlite FILE BATCH SECONDS
 */
#include <stdio.h>

#include "os/clock.h"
#include "store/sqlite/tables/database.h"

enum statement {
	BEGIN,
	COMMIT,
	PUT_MESSAGE,
	PUT_ENTRY,
	DELETE_MESSAGE,
	DELETE_ENTRY,
	STATEMENT_COUNT,
};

static const char *const sql[] = {
	[BEGIN] = "BEGIN IMMEDIATE",
	[COMMIT] = "COMMIT",
	[PUT_MESSAGE] = "INSERT INTO messages VALUES (?, ?)",
	[PUT_ENTRY] = "INSERT INTO entries VALUES (?, ?)",
	[DELETE_MESSAGE] = "DELETE FROM messages WHERE id = ?",
	[DELETE_ENTRY] = "DELETE FROM entries WHERE id = ?",
};

static struct database database;
static sqlite3_stmt *statements[STATEMENT_COUNT];

static void run(enum statement statement, int64_t id, size_t bytes)
{
	static const char body[1024];

	database_bind(statements[statement], NUMBERS(id), &(struct slice){body, bytes}, bytes > 0);
	database_step(&database, statements[statement]);
}

int main(int argc, char **argv)
{
	int64_t batch;
	int64_t seconds;
	int64_t id = 0;

	if (argc != 4 || !slice_to_i64(slice_of(argv[2]), &batch) ||
	    !slice_to_i64(slice_of(argv[3]), &seconds)) {
		fputs("usage: bare-sqlite FILE BATCH SECONDS\n", stderr);
		return EXIT_FAILURE;
	}
	database_open(&database, argv[1], SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE);
	database_execute(&database, "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;"
				    "PRAGMA secure_delete = OFF;"
				    "CREATE TABLE messages (id INTEGER PRIMARY KEY, body BLOB);"
				    "CREATE TABLE entries (id INTEGER PRIMARY KEY, fields BLOB);");
	database_prepare(&database, sql, statements, STATEMENT_COUNT);

	int64_t start_us = clock_steady_us();

	while (!database_failed(&database) && clock_steady_us() < start_us + seconds * 1000000) {
		database_step(&database, statements[BEGIN]);
		for (int64_t end = id + batch; id < end; id++) {
			run(PUT_MESSAGE, id, 1024);
			run(PUT_ENTRY, id, 32);
			if (batch > 1) {
				run(DELETE_MESSAGE, id - batch, 0);
				run(DELETE_ENTRY, id - batch, 0);
			}
		}
		database_step(&database, statements[COMMIT]);
	}
	if (database_failed(&database))
		fprintf(stderr, "bare-sqlite: %s\n", database.failure.detail);
	else
		printf("%.0f\n", (double)id * 1e6 / (double)(clock_steady_us() - start_us));
	database_close(&database);
	return database_failed(&database) ? EXIT_FAILURE : EXIT_SUCCESS;
}
