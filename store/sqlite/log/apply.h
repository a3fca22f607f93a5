/*
 * Applies a segment's commits to the tables, as one transaction. One thread at a time.
 *
 * Where consumers keep up, most messages are gone again by then, and those it leaves out. It may
 * look into later commits to find them. The tables then lack what those are going to delete, so
 * they make sense only together with them.
 */
#pragma once

#include "store/sqlite/log/commit.h"
#include "store/sqlite/tables/table_writer.h"

/* Whole commits, from the start of a segment. */
struct segment_range {
	const struct segment *segment;
	uint64_t bytes;
};

struct apply_spec {
	struct segment_range sealed;
	struct segment_range lookahead; /* may be empty */

	/* Tells how many bytes of `due` are behind it. */
	void (*progress)(void *context, uint64_t bytes);
	void *context;
};

bool apply_segment(const struct apply_spec *spec, struct table_writer *writer,
		   struct status *status);
