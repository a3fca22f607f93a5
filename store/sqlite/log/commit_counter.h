/*
 * The number of the latest commit, in a file outside the database. One thread at a time.
 *
 * A damaged or missing WAL or segment looks just like a shorter one, so this count is how lost
 * commits are detected. It is written after each commit but never synced: it may lag behind the
 * store, and is never ahead of it.
 */
#pragma once

#include <stdint.h>

#include "base/status.h"

#define COMMIT_COUNTER_FILE "penstock.commits"

/* Opens or creates the file, and returns its descriptor or -1. An unreadable count is 0. */
int commit_counter_open(const char *directory, uint64_t *commits, struct status *status);

void commit_counter_write(int fd, uint64_t commits);

/* Sets `failure`, unless it is set already, if the store is behind the counter's value. */
void commit_counter_check(uint64_t commits, uint64_t commits_seen, struct status *failure);
