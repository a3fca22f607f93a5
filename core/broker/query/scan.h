/*
 * Scans a queue in slices, and visits the entries that match a filter. Loop thread. It reads
 * messages only if the filter or the visitor needs them, and caches none, so it never displaces
 * what dispatch has read ahead. It waits for each pending commit that began before it.
 */
#pragma once

#include "broker/api/browse_page.h"
#include "broker/query/filter.h"
#include "broker/queue/fetch.h"

struct scan {
	struct broker *broker;
	struct task *task; /* woken when a wait has ended */
	uint64_t queue_id;
	const struct filter *filter; /* NULL matches everything */
	enum need need;              /* how much of each message `visit` needs */
	uint64_t first_position;
	uint64_t last_position;

	/*
	 * Scan in delivery order or, if false, in order of arrival over the entries that have
	 * `index_bit`.
	 */
	bool in_delivery_order;
	unsigned index_bit;

	/* Returns false to end the scan. May change or remove the entry. */
	bool (*visit)(struct scan *scan, struct queue *queue, struct entry *entry,
		      struct message *message);

	/* The next entry to examine; for delivery order, start with a priority. */
	struct scan_point next;
	struct fetch *fetch;
	size_t next_result;
};

enum scan_result {
	SCAN_GOING, /* call again in a later slice */
	SCAN_WAITING,
	SCAN_ENDED, /* also if the queue has been deleted or has changed owner */
};

/* Examines at most `units` entries. After SCAN_WAITING, the scan wakes `task`. */
enum scan_result scan_step(struct scan *scan, size_t units);

/* Ends a scan early. Safe to call after it has ended. */
void scan_stop(struct scan *scan);
