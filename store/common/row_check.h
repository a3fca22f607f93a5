/*
 * Checks and counts the rows of a store as they go by. One thread at a time.
 */
#pragma once

#include "store/common/codec.h"
#include "store/common/ref_check.h"

/* Start with row_check_of(). */
struct row_check {
	struct row_sink sink;
	struct store_report *report;
	struct row_sink *next;                          /* gets each row too, unless it is NULL */
	void (*progress)(void *context, uint64_t rows); /* may be NULL */
	void *context;

	uint64_t rows;
	uint64_t digest; /* of all rows, in any order */
	struct ref_check ref_check;
};

struct row_check row_check_of(struct store_report *report, struct row_sink *next);

/* Reads the whole source. Faults are left in the report. */
bool row_check_run(struct row_check *check, struct row_source *source, struct status *status);

static inline bool row_check_equal(const struct row_check *a, const struct row_check *b)
{
	return a->rows == b->rows && a->digest == b->digest;
}
