/*
 * Scans an archive in slices, and visits the kept messages that match a filter. Loop thread. It
 * reads as much of a message as the filter needs, and more only of those that match.
 */
#pragma once

#include "broker/archive/archive_cursor.h"
#include "broker/query/scan.h"

/* A kept entry that has outlasted its page. It owns its provenance and its consumer. */
struct scan_candidate {
	struct kept_entry kept;
	struct blob *consumer;
};

/* The caller fills in the members up to `visit`, zeroes the rest, and starts `cursor`. */
struct archive_scan {
	const struct filter *filter;
	enum need need;   /* how much of each message `visit` needs */
	int64_t after_ms; /* what left up to this time has reached its age, and is left out */

	/* Returns false to end the scan. A message that was needed is NULL if it is damaged. */
	bool (*visit)(struct archive_scan *scan, const struct kept_entry *kept,
		      const struct envelope *envelope);

	struct archive_cursor cursor;
	bool has_ended; /* the cursor has, and only candidates are left */
	ARRAY_OF(struct scan_candidate) candidates;
	struct fetch *fetch; /* of the candidates' messages */
	bool are_matches;    /* the candidates have passed the whole filter */
};

/* Does one slice of work. After SCAN_WAITING, the scan wakes the task. */
enum scan_result archive_scan_step(struct archive_scan *scan);

/* Safe to call after the scan has ended, or if it never started. */
void archive_scan_stop(struct archive_scan *scan);
