/*
 * A verified copy of all rows from one store or backup to another. One thread at a time.
 * Rows are checked as they are written, then read back and compared by digest before the commit.
 */
#pragma once

#include "store/common/row_check.h"

struct store_transfer {
	struct row_source *source;
	const char *source_label;
	/* Called for each row as it is copied, and again as it is verified. May be NULL. */
	void (*progress)(void *context, uint64_t rows);
	void *context;

	/* Results, for the caller to free. */
	struct store_report report; /* on the source */
	struct buffer moved_to;     /* the folder that holds the replaced SQLite store, if any */

	/* Private. */
	struct row_source checked_source;
	struct row_check source_check;
};

/* The rows to write. Reading them fails if the source has any fault. */
struct row_source *transfer_checked_source(struct store_transfer *transfer);

/* Fails unless `copy` yields exactly the rows that transfer_checked_source() has yielded. */
bool transfer_verify(const struct store_transfer *transfer, struct row_source *copy,
		     const char *copy_label, struct status *status);
