/*
 * A data directory's note of the PostgreSQL store that its broker last ran on. One thread at a
 * time. Without one, the directory's store is its own SQLite file.
 *
 * The note keeps a broker from starting on a store that lacks its messages: another one, or a
 * standby that was behind. Its count is written after each commit and never synced, so it may lag.
 */
#pragma once

#include <stdint.h>

#include "base/status.h"

#define HOME_FILE "penstock.store"

struct home {
	uint64_t identity; /* of the store; 0 if there is no note */
	uint64_t history;  /* rises when an operator takes the store back in time */
	uint64_t epoch;
	uint64_t commits; /* of that epoch */
	uint64_t in_step; /* not 0 from a migration until the next start: the SQLite file is the
			     same */
};

/* A note that cannot be read is none. */
struct home home_read(const char *directory);

/* Replaces the note, and syncs it. Gives a descriptor for home_update(), or -1. */
int home_open(const char *directory, const struct home *home, struct status *status);
void home_update(int fd, const struct home *home);

bool home_write(const char *directory, const struct home *home, struct status *status);
bool home_remove(const char *directory, struct status *status);
