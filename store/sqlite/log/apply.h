/*
 * Applies a segment's commits to the tables, as one transaction. One thread at a time.
 *
 * When consumers keep up, most messages are deleted again before they are applied, and those are
 * never inserted. With a lookahead, messages that later commits delete are skipped too. The tables
 * are then consistent only together with those later commits.
 */
#pragma once

#include "store/sqlite/log/commit.h"
#include "store/sqlite/tables/table_writer.h"

/* The first `bytes` of a segment, which hold whole commits. */
struct segment_range {
	const struct segment *segment;
	uint64_t bytes;
};

struct apply_spec {
	struct segment_range sealed;
	/* Later commits, searched only for deletions; may be empty. */
	struct segment_range lookahead;

	/* Reports how many bytes of `sealed` have been processed. */
	void (*progress)(void *context, uint64_t bytes);
	void *context;
};

bool apply_segment(const struct apply_spec *spec, struct table_writer *writer,
		   struct status *status);
