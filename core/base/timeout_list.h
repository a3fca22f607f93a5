/*
 * Peers that are being waited for, the longest first, so that one look finds who is overdue.
 * One thread at a time. Times are steady.
 */
#pragma once

#include <stdint.h>

#include "base/list.h"

enum {
	/* A peer that moves less than this in all of its time has stalled. */
	TIMEOUT_PROGRESS_BYTES = 4096
};

/* It needs list_init(). */
struct timeout_list {
	struct list entries;
	size_t count;
};

/* The zero guest is in no lobby. */
struct timeout_entry {
	struct link link;
	struct timeout_list *list;
	int64_t since_ms;
	size_t moved_bytes;
};

/* Its time starts anew, wherever it was. */
void timeout_start(struct timeout_entry *timeout, struct timeout_list *list, int64_t now_ms);
void timeout_cancel(struct timeout_entry *timeout);

/* Starts its time anew once it has moved enough. Harmless if it is in no lobby. */
void timeout_note_progress(struct timeout_entry *timeout, size_t bytes, int64_t now_ms);

/* Takes out the first, if it came before that time or there are more than `most`. Else NULL. */
struct timeout_entry *timeout_list_take_overdue(struct timeout_list *list, int64_t before_ms,
						size_t most);
