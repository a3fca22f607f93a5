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

#define MARKER_FILE "penstock.store"

struct store_marker {
	uint64_t identity; /* of the store; 0 if there is no note */
	uint64_t history;  /* rises when an operator takes the store back in time */
	uint64_t epoch;
	uint64_t commits;           /* of that epoch */
	uint64_t sqlite_is_current; /* not 0 from a migration until the next start: the SQLite file
			     is the same */
};

/* A note that cannot be read is none. */
struct store_marker marker_read(const char *directory);

/* Replaces the note, and syncs it. Gives a descriptor for marker_update(), or -1. */
int marker_open(const char *directory, const struct store_marker *marker, struct status *status);
void marker_update(int fd, const struct store_marker *marker);

bool marker_write(const char *directory, const struct store_marker *marker, struct status *status);
bool marker_remove(const char *directory, struct status *status);
