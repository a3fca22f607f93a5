/*
 * The metrics for Prometheus, declared once in a table. The reference page comes from it too.
 */
#pragma once

#include <stddef.h>

enum metric_scope {
	METRIC_OF_BROKER,
	METRIC_OF_DESTINATION, /* of each destination and durable subscription */
	METRIC_OF_QUEUE_OR_TOPIC,
};

/* One whose name ends in _total is a counter. Rows of one name stand together. */
struct metric {
	const char *name;
	enum metric_scope scope;
	size_t offset;     /* of its value, a double */
	const char *help;  /* of the first row of a name */
	const char *label; /* a further one, or NULL */
};

extern const struct metric metric_table[];
extern const size_t metric_count;
