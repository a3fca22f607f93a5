/*
 * The metrics for Prometheus. They are declared once in a table, from which the reference page also
 * comes. Loop thread.
 *
 * A scrape takes all values at one instant, and then writes them a piece at a time, so that many
 * destinations do not hold up the loop.
 */
#pragma once

#include <stddef.h>

enum metric_scope {
	METRIC_OF_BROKER,
	METRIC_OF_DESTINATION, /* of each queue, topic and durable subscription */
	METRIC_OF_QUEUE_OR_TOPIC,
};

/* A metric whose name ends in _total is a counter. Rows with the same name must be adjacent. */
struct metric {
	const char *name;
	enum metric_scope scope;
	size_t offset;     /* of its value, a double */
	const char *help;  /* only in the first row of a name */
	const char *label; /* an extra label, or NULL */
};

extern const struct metric metric_table[];
extern const size_t metric_count;
