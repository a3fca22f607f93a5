/*
 * Writes and reads the commits in a segment. One thread at a time. A commit is laid out as:
 *
 *     checksum, salt, number, bytes of changes, bytes of bodies    8 bytes each, big-endian
 *     changes                                                      covered by that checksum
 *     bodies                                                       each has its own, in its change
 *
 * Bodies come last so that those of messages already consumed need never be read. A segment is
 * reused from its start without being erased, so its commits end where the next number does not
 * follow. The salt is random for each run and never shown to clients, so the remains of an old
 * message body cannot be forged to look like a commit.
 */
#pragma once

#include "base/reader.h"
#include "store/sqlite/log/segment.h"
#include "store/sqlite/tables/change.h"

/* Totals of the commits in one segment. */
struct segment_usage {
	uint64_t bytes;
	uint64_t changes;
	int64_t growth_bytes; /* estimated effect on the size of the tables */
};

/*
 * Appends the batches as one commit at offset `usage->bytes`, and syncs. Updates `usage` only on
 * success, so a failed commit is overwritten by the next.
 */
bool commit_write(struct segment *segment, struct segment_usage *usage, struct commit_key key,
		  struct list *batches, struct buffer *scratch, struct status *status);

/*
 * Iterates over a segment's commits and their changes. Initialise `segment` and `limit`, and zero
 * the rest. The first error sticks.
 */
struct commit_cursor {
	const struct segment *segment;
	uint64_t limit; /* the file offset at which reading stops */
	uint64_t end;   /* the file offset just past the current commit */
	struct commit_key key;
	struct status failure;

	struct buffer commit;
	struct buffer window; /* bodies, from `window_offset` on */
	uint64_t window_offset;
	struct reader changes;
	uint64_t body_offset;
};

enum commit_found {
	COMMIT_NONE,
	COMMIT_SOUND,
	COMMIT_DAMAGED, /* corrupt or torn; it yields no change */
};

enum commit_found commit_cursor_next(struct commit_cursor *cursor);
/* False at the end of the current commit, or on failure. Slices last until the cursor moves. */
bool commit_cursor_next_change(struct commit_cursor *cursor, struct stored_change *change);
/* Fills in `change->body`, which is valid until the next call. The checksum is not verified. */
bool commit_cursor_read_body(struct commit_cursor *cursor, struct stored_change *change);
/* The next piece of a body from `offset`, which is valid until the next call. Empty on failure. */
struct slice commit_cursor_read_piece(struct commit_cursor *cursor,
				      const struct stored_change *change, size_t offset);
void commit_cursor_free(struct commit_cursor *cursor);
