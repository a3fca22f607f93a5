/*
 * One SQLite connection and its prepared statements. One thread at a time.
 * Its first error sticks, and later steps do nothing, so a transaction reads straight down and
 * checks once.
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

/* Check with database_failed(), and close it either way. */
void database_open(struct database *database, const char *path, int flags);

/* Finalizes its statements too. */
void database_close(struct database *database);

bool database_failed(const struct database *database);

/* Notes the result of a call on the handle. */
void database_check(struct database *database, int result);

void database_execute(struct database *database, const char *sql);

/* The first column of the first row, or 0. */
int64_t database_query_number(struct database *database, const char *sql);

void database_prepare(struct database *database, const char *const *sql, sqlite3_stmt **statements,
		      size_t count);

/* Binds the first parameters to the numbers, and the next to the blobs, which it borrows. */
void database_bind(sqlite3_stmt *statement, const int64_t *numbers, size_t number_count,
		   const struct slice *blobs, size_t blob_count);

/* For the arguments of database_bind(). */
#define NUMBERS(...) (const int64_t[]){__VA_ARGS__}, COUNT_OF(((int64_t[]){__VA_ARGS__}))
#define BLOBS(...) (const struct slice[]){__VA_ARGS__}, COUNT_OF(((struct slice[]){__VA_ARGS__}))
#define NO_BLOBS NULL, 0

/* True with a row. Otherwise the statement is reset. */
bool database_step(struct database *database, sqlite3_stmt *statement);

/* Valid until the statement next moves. */
struct slice database_column(sqlite3_stmt *statement, int column);
