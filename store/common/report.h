/*
 * The findings of a store check: counts, faults and leaked messages. One thread at a time.
 */
#pragma once

#include "base/array.h"
#include "base/buffer.h"
#include "base/status.h"

struct counted_message {
	uint64_t id;
	int64_t durable; /* see `struct message_refs` */
	int64_t transient;
	int64_t entries;
	uint64_t bytes;
};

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
