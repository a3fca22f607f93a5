/*
 * Goes through an archive's entries, and may take them out. Loop thread. The archive can change
 * while the cursor waits for the store, so the cursor passes over what has left it meanwhile.
 */
#pragma once

#include "broker/archive/archive.h"
#include "broker/runtime/page_cursor.h"

enum archive_walk {
	WALK_OLDEST_FIRST,
	WALK_NEWEST_FIRST,
	/* Oldest first, hidden entries too, for a caller that takes out each entry that it passes.
	 */
	WALK_REMOVING,
};

struct archive_cursor {
	struct page_cursor pages;
	enum archive_walk walk;
	uint64_t first_number;
	uint64_t end_number;

	const struct record *page;
	ARRAY_OF(struct kept_entry) entries; /* of `page` */
	size_t passed;

	/* Of the entry that was last returned. Neighbours share them. */
	struct blob *provenance;
	struct blob *consumer;
};

/* Covers the entries from `first_number` up to, and not including, `end_number`. */
void archive_cursor_start(struct archive_cursor *cursor, struct broker *broker, struct task *task,
			  struct archive *archive, enum archive_walk walk, uint64_t first_number,
			  uint64_t end_number);

/*
 * Yields the next entry, with its provenance, and does not pass it. It is valid until the next
 * call. The cursor ends if the archive has gone.
 */
enum cursor_step archive_cursor_peek(struct archive_cursor *cursor, struct kept_entry **kept);
void archive_cursor_pass(struct archive_cursor *cursor);

/* Takes the entry that was peeked at out of the archive; see archive_remove_first(). */
void archive_cursor_remove(struct archive_cursor *cursor, struct archive *archive,
			   const struct kept_entry *kept);

/* Leaves the cursor zeroed. Safe for a zeroed one. */
void archive_cursor_free(struct archive_cursor *cursor);
