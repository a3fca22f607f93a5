/*
 * The SQLite store's tables, format version and pragmas. One thread at a time, while the store's
 * threads are not running. A format that this build cannot read is refused before any write.
 */
#pragma once

#include "store/sqlite/tables/change.h"
#include "store/sqlite/tables/database.h"

#define COUNT_ROWS "(SELECT count(*) FROM entries) + (SELECT count(*) FROM records)"
#define RECOUNT_ROWS "UPDATE commits SET rows = " COUNT_ROWS ";"

/* Fails the database if it is not a Penstock store, or its format is too old or too new. */
void schema_check_format(struct database *database);

/*
 * Checks the format and the count of rows, and changes nothing. Returns the key of the last applied
 * commit, which is zero for an empty file.
 */
struct commit_key schema_check(struct database *database);
struct commit_key schema_last_commit(struct database *database);

/* For a connection that only reads: makes the tables that an older format lacks appear empty. */
void schema_read_as_current(struct database *database);

/* Creates the tables without setting the pragmas, in an empty file that is to be bulk-loaded. */
void schema_create(struct database *database);

/*
 * Prepares a database that has passed schema_check() for writing. Creates the tables in an empty
 * one; upgrades an older format, after writing a backup into `directory`.
 */
void schema_open(struct database *database, const char *directory);

/*
 * Draws a new salt, and drops all transient references. Call it once the commit log has been
 * replayed. Returns the key that the next commit follows.
 */
struct commit_key schema_begin_run(struct database *database);
