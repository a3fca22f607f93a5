/*
 * Peers that are being waited for, the longest first, so that one look finds who is overdue.
 * One thread at a time. Times are steady.
 */
#pragma once

#include <stdint.h>

#include "base/list.h"

enum {
	/* A peer that moves less than this in all of its time has stalled. */
	LOBBY_PROGRESS_BYTES = 4096
};

/* It needs list_init(). */
struct lobby {
	struct list guests;
	size_t count;
};

/* The zero guest is in no lobby. */
struct guest {
	struct link link;
	struct lobby *lobby;
	int64_t since_ms;
	size_t moved_bytes;
};

/* Its time starts anew, wherever it was. */
void guest_enter(struct guest *guest, struct lobby *lobby, int64_t now_ms);
void guest_leave(struct guest *guest);

/* Starts its time anew once it has moved enough. Harmless if it is in no lobby. */
void guest_progress(struct guest *guest, size_t bytes, int64_t now_ms);

/* Takes out the first, if it came before that time or there are more than `most`. Else NULL. */
struct guest *lobby_evict(struct lobby *lobby, int64_t before_ms, size_t most);
