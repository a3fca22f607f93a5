/*
 * Verifies, counts and digests the rows of a whole store as they pass from a source to an optional
 * sink. One thread at a time. Equal sets of rows give equal digests, in either kind of store.
 */
#pragma once

#include "store/common/codec.h"
#include "store/common/ref_check.h"

/* Initialise with row_check_of(). */
struct row_check {
	struct row_sink sink;
	struct store_report *report;
	struct row_sink *next; /* receives each row after the check; may be NULL */
	void (*progress)(void *context, uint64_t rows); /* may be NULL */
	void *context;

	uint64_t rows;
	uint64_t digest; /* independent of the order of the rows */
	struct ref_check ref_check;
};

struct row_check row_check_of(struct store_report *report, struct row_sink *next);

/* Reads the whole source. False only if reading or the sink fails; faults go into the report. */
bool row_check_run(struct row_check *check, struct row_source *source, struct status *status);

static inline bool row_check_equal(const struct row_check *a, const struct row_check *b)
{
	return a->rows == b->rows && a->digest == b->digest;
}
