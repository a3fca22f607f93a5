/*
 * Timeouts of equal length, oldest first, so that only the first entry needs checking.
 * One thread at a time. Times are those of the steady clock.
 */
#pragma once

#include <stdint.h>

#include "base/list.h"

enum {
	/* A peer that transfers less than this within one timeout has stalled. */
	TIMEOUT_PROGRESS_BYTES = 4096
};

/* Initialise `entries` with list_init(). */
struct timeout_list {
	struct list entries;
	size_t count;
};

/* Embedded in whatever can time out. The zero entry is in no list. */
struct timeout_entry {
	struct link link;
	struct timeout_list *list;
	int64_t since_ms;
	size_t moved_bytes;
};

/* Starts or restarts the timeout, and moves the entry from any other list. */
void timeout_start(struct timeout_entry *timeout, struct timeout_list *list, int64_t now_ms);
void timeout_cancel(struct timeout_entry *timeout);

/* Restarts a running timeout once TIMEOUT_PROGRESS_BYTES have been transferred. */
void timeout_note_progress(struct timeout_entry *timeout, size_t bytes, int64_t now_ms);

/*
 * Removes and returns the oldest entry if it started before `before_ms`, or if the list has more
 * than `most` entries. Otherwise returns NULL.
 */
struct timeout_entry *timeout_list_take_overdue(struct timeout_list *list, int64_t before_ms,
						size_t most);
