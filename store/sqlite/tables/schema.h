/*
 * The database's format and settings. Runs before the store's threads start.
 */
#pragma once

#include "store/sqlite/tables/change.h"
#include "store/sqlite/tables/database.h"

#define COUNT_ROWS "(SELECT count(*) FROM entries) + (SELECT count(*) FROM records)"
#define RECOUNT_ROWS "UPDATE commits SET rows = " COUNT_ROWS ";"

/* Refuses a file that is not ours, or has a newer format. */
void schema_check_format(struct database *database);

/* The same, and refuses a database that has lost rows. Gives its last commit, and changes nothing.
 */
struct commit_key schema_check(struct database *database);
struct commit_key schema_last_commit(struct database *database);

/* Only the tables, for an empty file that is to be filled and not to run. */
void schema_create(struct database *database);

/*
 * Readies a database that has passed that check for writing: creates the tables in an empty one, or
 * upgrades an older format, after a backup into the directory.
 */
void schema_open(struct database *database, const char *directory);

/* Once the intake is empty: draws a new salt, and forgets what lasts only for a run. */
struct commit_key schema_begin_run(struct database *database);
