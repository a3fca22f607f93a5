/*
 * A request for one page of a queue's messages, as protocols and operators make it. Loop thread.
 */
#pragma once

#include "message/envelope.h"

/* A place in delivery order. */
struct scan_point {
	unsigned priority;
	uint64_t position;
};

/* The asker fills in all but `running`, and keeps it until `done` or browse_cancel(). */
struct browse {
	struct scan_point from;
	size_t limit;
	uint64_t last_position; /* 0 is set to the newest, so that further pages come to an end */
	void (*item)(struct browse *browse, const struct envelope *envelope);
	/* `next` is NULL after the last page. A page of large bodies ends early. */
	void (*done)(struct browse *browse, const struct scan_point *next);

	void *running; /* belongs to whoever serves the request; else NULL */
};

#define BROWSE_START ((struct scan_point){PRIORITY_COUNT - 1, 0})
