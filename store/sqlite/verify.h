/*
 * Checks every page and row of a SQLite store, as it will be once its commit log is replayed. One
 * thread at a time. Nothing is written.
 */
#pragma once

#include "store/common/report.h"
#include "store/sqlite/log/replay.h"

/* Faults go into the report. An error that ends the check is left as the database's failure. */
void verify_database(struct database *database, const struct replay *replay,
		     struct store_report *report);
