/*
 * Visits all that a filter admits in one queue or in many, a slice at a time. It changes nothing.
 * Loop thread.
 *
 * Unless the filter has a limit, it goes by arrival, so a change of priority meanwhile makes it
 * neither miss a message nor meet one twice. What arrives after it reaches a queue is left out.
 */
#pragma once

#include "broker/query/scan.h"
#include "message/rights.h"

/* Queues are walked by id. */
struct multi_scan_point {
	uint64_t queue_id;
	uint64_t position;
};

/* The asker fills in the first part, and keeps it until `done` or multi_scan_cancel(). */
struct multi_scan {
	enum need need;
	struct multi_scan_point from;
	/* Returns false to end the walk before this message. */
	bool (*visit)(struct multi_scan *multi_scan, const struct queue *queue,
		      const struct envelope *envelope);
	void (*done)(struct multi_scan *multi_scan);

	/* Results. */
	uint64_t visited;
	struct multi_scan_point next; /* where `visit` ended it; else zero */
	bool lost_queue; /* one was deleted or moved before the walk was through with it */

	struct task task;
	struct scan scan;
	struct filter *filter;
	id_set queue_ids;
	size_t started_queues;
	bool paused;
};

bool multi_scan_one(struct multi_scan *multi_scan, const struct queue *queue,
		    const struct filter_spec *filter, struct status *status);

/* Every queue and subscription that is `wanted` now, and that the asker may browse. */
bool multi_scan_all(struct multi_scan *multi_scan, struct broker *broker,
		    const struct principal *principal, bool (*wanted)(const struct queue *queue),
		    const struct filter_spec *filter, struct status *status);

/* While it is held, it goes no further than the end of its slice. Harmless after its end. */
void multi_scan_set_paused(struct multi_scan *multi_scan, bool paused);

/* Harmless if it never started or is done. */
void multi_scan_cancel(struct multi_scan *multi_scan);
