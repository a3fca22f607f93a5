/*
 * Reads a whole database, and reports what is wrong with it. Any one thread.
 */
#pragma once

#include "sqlite/database.h"
#include "sqlite/offline.h"

/* What keeps it from going on is left as the database's failure. */
void verify_database(struct database *database, struct store_report *report);
