/*
 * Checks and counts the rows of a store as they go by. One thread at a time.
 */
#pragma once

#include "base/buffer.h"
#include "store/common/codec.h"
#include "store/common/ref_check.h"

enum {
	NAMED_FAULTS = 20
};

struct store_report {
	uint64_t messages; /* as they wait in queues and subscriptions */
	int64_t taken_ms;  /* of a backup, or of a restored store that has not run yet; else 0 */
	uint64_t fault_count;
	struct buffer faults; /* the first few, a line each */

	/* Messages with more references than entries. They waste room, and do no other harm. */
	ARRAY_OF(struct counted_message) leaks;
};

/* Frees its lists, and keeps its counts. */
void report_free(struct store_report *report);

PRINTF_LIKE(2) void report_fault(struct store_report *report, const char *format, ...);

/* Refuses if the store of that name has any fault. */
bool report_is_clean(const struct store_report *report, const char *name, struct status *status);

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
