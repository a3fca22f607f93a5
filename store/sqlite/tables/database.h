/*
 * One SQLite connection and its prepared statements. One thread at a time. The first error sticks
 * and makes later calls do nothing, so a transaction is written straight down and checked once.
 */
#pragma once

#include <sqlite3.h>

#include "base/slice.h"
#include "base/status.h"

#define DATABASE_FILE "penstock.db"
#define DISK_REMEDY "check the disk's free space, health and permissions"

struct database {
	sqlite3 *handle;
	struct status failure;
};

/* Check the result with database_failed(), and close the database either way. */
void database_open(struct database *database, const char *path, int flags);

/* Also finalizes the connection's statements. The failure stays readable. */
void database_close(struct database *database);

bool database_failed(const struct database *database);

/* Records the result code of a direct call on `handle`, if it is the first error. */
void database_check(struct database *database, int result);

void database_execute(struct database *database, const char *sql);

/* Returns the first column of the first row, or 0 if there is none. */
int64_t database_query_number(struct database *database, const char *sql);

void database_prepare(struct database *database, const char *const *sql, sqlite3_stmt **statements,
		      size_t count);

/* Binds the numbers to the first parameters and the blobs, which are borrowed, to the next. */
void database_bind(sqlite3_stmt *statement, const int64_t *numbers, size_t number_count,
		   const struct slice *blobs, size_t blob_count);

/* Each expands to two arguments of database_bind(): an array and its length. */
#define NUMBERS(...) (const int64_t[]){__VA_ARGS__}, COUNT_OF(((int64_t[]){__VA_ARGS__}))
#define BLOBS(...) (const struct slice[]){__VA_ARGS__}, COUNT_OF(((struct slice[]){__VA_ARGS__}))
#define NO_BLOBS NULL, 0

/* Returns true if there is a row. At the end, or on an error, it resets the statement. */
bool database_step(struct database *database, sqlite3_stmt *statement);

/* The bytes are valid until the statement is stepped or reset. */
struct slice database_column(sqlite3_stmt *statement, int column);
