#include "store/sqlite/tables/database.h"

#include <string.h>

#include "base/buffer.h"
#include "broker/ports/store_port.h"

enum {
	/* Only an outside tool on the live file can hold a lock that the broker needs. */
	BUSY_TIMEOUT_MS = 30000
};

bool database_failed(const struct database *database)
{
	return database->failure.code != STATUS_OK;
}

void database_check(struct database *database, int result)
{
	if (result == SQLITE_OK || database_failed(database))
		return;
	bool damaged = result == SQLITE_CORRUPT || result == SQLITE_NOTADB;
	bool full = result == SQLITE_FULL ||
		    sqlite3_extended_errcode(database->handle) == SQLITE_IOERR_SHMSIZE;
	bool from_system = result == SQLITE_IOERR || result == SQLITE_CANTOPEN;

	status_set(&database->failure,
		   damaged ? STATUS_DAMAGED
		   : full  ? STATUS_DISK_FULL
			   : STATUS_SYSTEM,
		   "%s%s%s; %s.", sqlite3_errmsg(database->handle), from_system ? ": " : "",
		   from_system ? strerror(sqlite3_system_errno(database->handle)) : "",
		   damaged ? DAMAGE_REMEDY : DISK_REMEDY);
}

void database_open(struct database *database, const char *path, int flags)
{
	struct buffer name = {0};

	/* Debian's SQLite would take a path that starts with "file:" for a URI. */
	buffer_printf(&name, "%s%s", path[0] == '/' ? "" : "./", path);
	database_check(database, sqlite3_open_v2(buffer_string(&name), &database->handle,
						 flags | SQLITE_OPEN_NOMUTEX, NULL));
	if (!database_failed(database))
		sqlite3_busy_timeout(database->handle, BUSY_TIMEOUT_MS);
	buffer_free(&name);
}

void database_close(struct database *database)
{
	if (!database->handle)
		return;
	/* After a failure the WAL may hold data worth salvaging, so skip the checkpoint. */
	if (database_failed(database))
		sqlite3_db_config(database->handle, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
	for (sqlite3_stmt *statement; (statement = sqlite3_next_stmt(database->handle, NULL));)
		sqlite3_finalize(statement);
	sqlite3_close(database->handle);
	database->handle = NULL;
}

void database_execute(struct database *database, const char *sql)
{
	if (!database_failed(database))
		database_check(database, sqlite3_exec(database->handle, sql, NULL, NULL, NULL));
}

void database_prepare(struct database *database, const char *const *sql, sqlite3_stmt **statements,
		      size_t count)
{
	for (size_t i = 0; i < count && !database_failed(database); i++)
		database_check(database,
			       sqlite3_prepare_v3(database->handle, sql[i], -1,
						  SQLITE_PREPARE_PERSISTENT, &statements[i], NULL));
}

int64_t database_query_number(struct database *database, const char *sql)
{
	sqlite3_stmt *statement = NULL;

	database_prepare(database, &sql, &statement, 1);

	int64_t number =
		database_step(database, statement) ? sqlite3_column_int64(statement, 0) : 0;

	sqlite3_finalize(statement);
	return number;
}

void database_bind(sqlite3_stmt *statement, const int64_t *numbers, size_t number_count,
		   const struct slice *blobs, size_t blob_count)
{
	int parameter = 1;

	for (size_t i = 0; i < number_count; i++)
		sqlite3_bind_int64(statement, parameter++, numbers[i]);
	for (size_t i = 0; i < blob_count; i++)
		sqlite3_bind_blob64(statement, parameter++, blobs[i].length ? blobs[i].data : "",
				    blobs[i].length, SQLITE_STATIC);
}

bool database_step(struct database *database, sqlite3_stmt *statement)
{
	if (database_failed(database))
		return false;
	int result = sqlite3_step(statement);

	if (result == SQLITE_ROW)
		return true;
	if (result != SQLITE_DONE)
		database_check(database, result);
	sqlite3_reset(statement);
	return false;
}

struct slice database_column(sqlite3_stmt *statement, int column)
{
	const char *data = sqlite3_column_blob(statement, column);

	return (struct slice){data, data ? (size_t)sqlite3_column_bytes(statement, column) : 0};
}
