/*
 * Reads a whole database, and reports what is wrong with it. Any one thread.
 */
#pragma once

#include "store/common/report.h"
#include "store/sqlite/log/replay.h"

/* What keeps it from going on is left as the database's failure. */
void verify_database(struct database *database, const struct replay *replay,
		     struct store_report *report);
