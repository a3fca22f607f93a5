/*
 * A count of commits, kept outside the database. One thread at a time.
 *
 * SQLite takes a damaged or missing log for a shorter one, and says nothing. A database that is
 * behind this count has lost commits. The count is written after each commit and never synced: it
 * may lag, but it cannot lead.
 */
#pragma once

#include <stdint.h>

#include "base/status.h"

#define HIGH_WATER_FILE "penstock.commits"

/* Opens or creates the file, or gives -1. A count that cannot be read is 0. */
int high_water_open(const char *directory, uint64_t *commits, struct status *status);

void high_water_write(int fd, uint64_t commits);
