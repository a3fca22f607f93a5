/*
 * Goes through the pages of one stream of the store, reading several at a time. Loop thread.
 */
#pragma once

#include "broker/runtime/broker_state.h"

enum page_freshness {
	PAGES_CURRENT, /* reflects every change that the journal has now */
	PAGES_AS_READ, /* is at least as new as an earlier read that was current */
	/*
	 * For a stream whose pages only gain successors or lose entries. It finds all that a
	 * current read would, but perhaps an older form of a page. That spares the store some work.
	 */
	PAGES_LAGGING,
};

/* The caller fills in the members up to `freshness`, and zeroes the rest. */
struct page_cursor {
	struct broker *broker;
	struct task *task; /* woken when a wait has ended */
	uint64_t stream;
	uint64_t beyond_id; /* then follows the cursor */
	uint64_t last_id;
	bool descending;
	size_t pages_per_read;
	enum page_freshness freshness;

	struct page_read *read;
	size_t next;
	bool is_damaged; /* damage to the store has hidden some pages */
};

enum cursor_step {
	CURSOR_READY,
	CURSOR_WAITING,
	CURSOR_ENDED,
};

/* Yields a page that is valid until the next call. One that fails its checksum has no bytes. */
enum cursor_step page_cursor_next(struct page_cursor *cursor, const struct record **page);

/* Safe while a read is outstanding, and for a zeroed cursor. */
void page_cursor_free(struct page_cursor *cursor);
