/*
 * The database's format and settings. Runs before the store's threads start.
 */
#pragma once

#include "sqlite/database.h"

#define COUNT_ROWS "(SELECT count(*) FROM entries) + (SELECT count(*) FROM records)"
#define RECOUNT_ROWS "UPDATE commits SET rows = " COUNT_ROWS ";"

/* Refuses a file that is not ours, or has a newer format. */
void schema_check_format(struct database *database);

/*
 * The same, and refuses a database that has lost rows, or has fewer commits than `commits_seen`.
 * Gives its count of commits, and changes nothing.
 */
uint64_t schema_check(struct database *database, uint64_t commits_seen);

/*
 * The same, and then readies it for the broker: creates the tables in an empty database, or
 * upgrades an older format, after a backup into the directory.
 */
uint64_t schema_open(struct database *database, const char *directory, uint64_t commits_seen);
