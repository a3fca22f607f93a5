/*
 * The database's format and settings. Runs before the store's threads start.
 */
#pragma once

#include "sqlite/database.h"

/*
 * Gives its count of commits. It refuses a file that is not ours, a newer format, and a database
 * with fewer commits than `commits_seen`. It changes nothing.
 */
uint64_t schema_check(struct database *database, uint64_t commits_seen);

/*
 * The same, and then readies it for the broker: creates the tables in an empty database, or
 * upgrades an older format, after a backup into the directory.
 */
uint64_t schema_open(struct database *database, const char *directory, uint64_t commits_seen);
