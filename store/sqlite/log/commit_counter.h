/*
 * A count of commits, kept outside the database. One thread at a time.
 *
 * A damaged or missing log, SQLite's or the intake, looks like a shorter one. A store that is
 * behind this count has lost commits. The count is written after each commit and never synced: it
 * may lag, but it cannot lead.
 */
#pragma once

#include <stdint.h>

#include "base/status.h"

#define COMMIT_COUNTER_FILE "penstock.commits"

/* Opens or creates the file, or gives -1. A count that cannot be read is 0. */
int commit_counter_open(const char *directory, uint64_t *commits, struct status *status);

void commit_counter_write(int fd, uint64_t commits);

/* Unless there is a failure already, sets one if commits have been lost. */
void commit_counter_check(uint64_t commits, uint64_t commits_seen, struct status *failure);
