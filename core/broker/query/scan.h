/*
 * Walks a queue in slices, visiting the entries that a filter admits. Loop thread.
 * It reads messages only if they are needed, and keeps none, so it never disturbs the cache.
 */
#pragma once

#include "broker/api/browse_page.h"
#include "broker/query/filter.h"
#include "broker/queue/fetch.h"

struct scan {
	struct broker *broker;
	struct task *task; /* woken when it can go on */
	uint64_t queue_id;
	const struct filter *filter; /* NULL admits all */
	enum need need;              /* of the visitor */
	uint64_t first_position;
	uint64_t last_position;

	/* Either in delivery order, or in order of arrival over the entries with `mark`. */
	bool in_delivery_order;
	unsigned mark;

	/* Returns false to end the scan. It may change or remove the entry. */
	bool (*visit)(struct scan *scan, struct queue *queue, struct entry *entry,
		      struct message *message);

	struct scan_point next; /* where it starts; in delivery order, set the priority */
	struct fetch *fetch;
	size_t next_result;
};

enum scan_result {
	SCAN_GOING, /* call again in a later slice */
	SCAN_WAITING,
	SCAN_ENDED, /* also when the queue has been deleted */
};

/* Looks at no more than `units` entries. */
enum scan_result scan_step(struct scan *scan, size_t units);

/* Ends it early. Harmless after its end. */
void scan_stop(struct scan *scan);
