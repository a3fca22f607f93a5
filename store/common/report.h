/*
 * The findings of a store check: counts, faults and leaked messages. One thread at a time.
 */
#pragma once

#include "base/array.h"
#include "base/buffer.h"
#include "base/status.h"

/* A stored message, with its counts of references and the number of entries that point to it. */
struct counted_message {
	uint64_t id;
	int64_t durable; /* references; see `struct message_refs` */
	int64_t transient;
	int64_t entries;
	uint64_t bytes;
};

enum {
	NAMED_FAULTS = 20
};

struct store_report {
	uint64_t messages; /* waiting in queues and subscriptions, so one for each entry */
	int64_t taken_ms;  /* when the backup was taken; 0 unless the store has a RECORD_BACKUP */
	uint64_t fault_count;
	struct buffer faults; /* the first NAMED_FAULTS, one on each line */

	/* Messages with more references than entries. They waste space, but lose nothing. */
	ARRAY_OF(struct counted_message) leaks;
};

/* Frees `faults` and `leaks`. The counts stay valid. */
void report_free(struct store_report *report);

PRINTF_LIKE(2) void report_fault(struct store_report *report, const char *format, ...);

/* Fails if the report has any fault. `name` stands for the store in the message. */
bool report_is_clean(const struct store_report *report, const char *name, struct status *status);
