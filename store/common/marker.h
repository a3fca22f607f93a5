/*
 * The store marker: a file in the data directory that names the PostgreSQL store on which its
 * broker last ran. One thread at a time. With no marker, the directory's store is its SQLite file.
 *
 * The marker keeps a broker from starting on a store that lacks its messages: a different store, or
 * a promoted standby that was behind. Its count of commits is written after each commit but never
 * synced, so it may lag behind the store and is never ahead of it.
 */
#pragma once

#include <stdint.h>

#include "base/status.h"

#define MARKER_FILE "penstock.store"

struct store_marker {
	uint64_t identity; /* of the store; 0 if there is no marker */
	uint64_t history;  /* rises when an operator replaces the rows or accepts a loss */
	uint64_t epoch;
	uint64_t commits; /* made under the lease of that epoch */
	/* Nonzero from a migration until the next start, while both stores hold the same data. */
	uint64_t sqlite_is_current;
};

/* Returns all zeros if the marker is missing, unreadable or damaged. */
struct store_marker marker_read(const char *directory);

/* Does marker_write(), and returns a descriptor for marker_update(), or -1. */
int marker_open(const char *directory, const struct store_marker *marker, struct status *status);
/* Overwrites the marker in place, without a sync. A failure is ignored. */
void marker_update(int fd, const struct store_marker *marker);

/* Replaces the marker atomically, and syncs it. */
bool marker_write(const char *directory, const struct store_marker *marker, struct status *status);
bool marker_remove(const char *directory, struct status *status);
