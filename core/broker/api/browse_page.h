/*
 * A request for one page of a queue's messages, as protocols and operators make it. Loop thread.
 */
#pragma once

#include "message/envelope.h"

/* A point in delivery order: highest priority first, then lowest position. */
struct scan_point {
	unsigned priority;
	uint64_t position;
};

/* The caller fills in all but `running`, and keeps the struct until `done` or browse_cancel(). */
struct browse {
	struct scan_point from;
	size_t limit;
	uint64_t last_position; /* if 0, it is set to the newest, so that paging ends */
	/* Must not cancel the browse. */
	void (*item)(struct browse *browse, const struct envelope *envelope);
	/* `next` is NULL after the last page. A page of large bodies ends early. */
	void (*done)(struct browse *browse, const struct scan_point *next);

	void *running; /* the state of whoever serves the request, or NULL */
};

#define BROWSE_START ((struct scan_point){.priority = PRIORITY_COUNT - 1})
