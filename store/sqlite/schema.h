/*
 * The database's format and settings. Runs before the store's threads start.
 */
#pragma once

#include "sqlite/database.h"

/*
 * Creates the tables in an empty database, or checks an existing one, and returns its count of
 * commits. It refuses, untouched, a file that is not ours, a newer format, and a database with
 * fewer commits than `commits_seen`.
 */
uint64_t schema_open(struct database *database, uint64_t commits_seen);
