/*
 * One page of a queue's messages, in delivery order. It changes nothing. Loop thread.
 * It first finds the page, reading only what the filter needs, and then reads that page's bodies.
 */
#pragma once

#include "broker/query/scan.h"

/* The asker fills in the first part, and keeps it until `done` or browse_cancel(). */
struct browse {
	struct scan_point from;
	size_t limit;
	uint64_t last_position; /* 0 is set to the newest, so that further pages come to an end */
	void (*item)(struct browse *browse, const struct envelope *envelope);
	/* `next` is NULL after the last page. A page of large bodies ends early. */
	void (*done)(struct browse *browse, const struct scan_point *next);

	struct task task;
	struct scan scan;
	struct filter *filter;
	struct filter page;
	size_t listed_bytes;
	bool has_next;
	struct scan_point next;
	void *relay; /* in place of the rest, if another node does the browsing */
};

#define BROWSE_START ((struct scan_point){PRIORITY_COUNT - 1, 0})

bool browse_start(struct browse *browse, struct queue *queue, const struct filter_spec *filter,
		  struct status *status);

/* Harmless if it never started or is done. */
void browse_cancel(struct browse *browse);
