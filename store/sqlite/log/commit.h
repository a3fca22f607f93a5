/*
 * A commit as it lies in a segment. One thread at a time.
 *
 *     checksum, salt, number, bytes of changes, bytes of bodies    8 bytes each, big-endian
 *     changes                                                      which the checksum also covers
 *     bodies                                                       each checksum is in its change
 *
 * Bodies stand apart, so that those which are never needed are never read. A segment is written
 * over from its start, so its commits end where the next number does not follow. The salt is drawn
 * for each run and shown to no client, so what is left of an old body cannot pass for a commit.
 */
#pragma once

#include "base/reader.h"
#include "store/sqlite/log/segment.h"
#include "store/sqlite/tables/change.h"

/* The measure of some commits. */
struct segment_usage {
	uint64_t bytes;
	uint64_t changes;
	int64_t growth_bytes; /* about what they will add to the tables, or take from them */
};

/* Writes the batches as one commit behind `extent`, syncs it, and only then adds it to that. */
bool commit_write(struct segment *segment, struct segment_usage *usage, struct commit_key key,
		  struct list *batches, struct buffer *scratch, struct status *status);

/* Start with the first two members set. Its first error sticks. */
struct commit_cursor {
	const struct segment *segment;
	uint64_t limit; /* in the file */
	uint64_t end;   /* of the commit that it is at */
	struct commit_key key;
	struct status failure;

	struct buffer commit;
	struct buffer body;
	struct reader changes;
	uint64_t body_offset;
};

enum commit_found {
	COMMIT_NONE,
	COMMIT_SOUND,
	COMMIT_DAMAGED, /* or torn; it yields no change */
};

enum commit_found commit_cursor_next(struct commit_cursor *cursor);
bool commit_cursor_next_change(struct commit_cursor *cursor, struct stored_change *change);
bool commit_cursor_read_body(struct commit_cursor *cursor, struct stored_change *change);
void commit_cursor_free(struct commit_cursor *cursor);
