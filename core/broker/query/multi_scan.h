/*
 * Scans one queue or many for the messages that match a filter, a slice at a time, and changes
 * nothing. Loop thread.
 *
 * Unless the filter has a limit, the scan goes in order of arrival, so a change of priority cannot
 * make it miss a message or visit one twice. Messages that arrive after it has started on their
 * queue are left out.
 */
#pragma once

#include "broker/query/scan.h"
#include "message/rights.h"

/* Where to start or resume. Queues are scanned in order of id. */
struct multi_scan_point {
	uint64_t queue_id;
	uint64_t position;
};

/*
 * The caller owns this, fills in the members up to `done`, and keeps it until `done` is called or
 * it calls multi_scan_cancel().
 */
struct multi_scan {
	enum need need;
	struct multi_scan_point from;
	/* Returns false to end the scan. The message then counts as not visited. */
	bool (*visit)(struct multi_scan *multi_scan, const struct queue *queue,
		      const struct envelope *envelope);
	void (*done)(struct multi_scan *multi_scan);

	/* Results. */
	uint64_t visited;
	struct multi_scan_point next; /* where `visit` ended the scan; else zero */
	bool lost_queue; /* a queue was deleted or changed owner before its scan ended */

	struct task task;
	struct scan scan;
	struct filter *filter;
	id_set queue_ids;
	size_t started_queues;
	bool paused;
};

bool multi_scan_one(struct multi_scan *multi_scan, const struct queue *queue,
		    const struct filter_spec *filter, struct status *status);

/* Scans every local queue or subscription that is `wanted` and that `principal` may browse. */
bool multi_scan_all(struct multi_scan *multi_scan, struct broker *broker,
		    const struct principal *principal, bool (*wanted)(const struct queue *queue),
		    const struct filter_spec *filter, struct status *status);

/* A paused scan starts no further slice. Safe to call after the scan has ended. */
void multi_scan_set_paused(struct multi_scan *multi_scan, bool paused);

/* Does nothing if the scan never started or has finished. */
void multi_scan_cancel(struct multi_scan *multi_scan);
