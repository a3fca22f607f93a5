/*
 * Views of the connections, the jobs and the broker as a whole, and the operations on them. Loop
 * thread. A view borrows from the broker, so it must be used before the broker next runs.
 */
#pragma once

#include "admin/destinations/queue_views.h"
#include "admin/operation/admin_op.h"
#include "broker/ports/store_port.h"
#include "broker/queue/departures/pruning.h"
#include "broker/repair/job/job.h"

struct consumer_view {
	struct queue_ref ref; /* what the consumer reads from */
	struct slice selector;
	uint32_t prefetch;
	uint32_t unsettled;
	int64_t oldest_unsettled_ms; /* age of the oldest unsettled delivery, or -1 */
};

struct connection_view {
	uint64_t id;
	const char *node;
	const char *protocol;
	const char *peer;
	const char *user;
	const char *client_id;
	int64_t opened_ms;
	uint64_t sent;
	uint64_t delivered;
	size_t transactions;
	size_t waiting_bytes;
	ARRAY_OF(struct consumer_view) consumers;
};

/*
 * Lists connections in order of id, from `first_id` on. `item` returns false to stop. Unless
 * `source` is NULL, a view has only the consumers of that queue, topic or subscription.
 */
void admin_list_connections(const struct admin_op *op, uint64_t first_id,
			    const struct queue_ref *source,
			    bool (*item)(void *context, const struct connection_view *view),
			    void *context);

/*
 * Lists the observable jobs with an id below `below_id`, newest first. `item` returns false to
 * stop.
 */
void admin_list_jobs(const struct admin_op *op, uint64_t below_id, job_item *item, void *context);

/* For a requester with grants, the totals cover only its destinations and its own connections. */
struct broker_view {
	const struct pause *pause;
	int64_t started_ms;
	size_t queues;
	size_t topics;
	size_t connections;
	struct load load;
	uint64_t dead_letters;
	size_t running_jobs;
	size_t prepared_transactions;
	uint64_t memory_bytes;
	uint64_t memory_limit_bytes;
	struct store_space space;
	bool disk_full;
	int64_t trash_ms; /* how long the trash keeps messages, or 0 if it is off */

	/* Broker-wide figures, so NULL and 0 unless the requester observes every destination. */
	const uint64_t *discards; /* by reason */
	uint64_t resends_forgotten;
	struct history_usage history[HISTORY_PART_COUNT];
};

struct broker_view admin_view_broker(const struct admin_op *op);

/* Charts the sum of the destinations that the requester observes, given their present depth. */
void admin_chart_broker(const struct admin_op *op, uint64_t depth, enum chart_span span,
			struct chart *chart);

void admin_close_connection(struct admin_op *op, uint64_t id);
void admin_stop_broker(struct admin_op *op);

/* Copies the store while traffic flows. Completes the request in `backup`, not that of `op`. */
void admin_back_up(const struct admin_op *op, struct store_backup *backup);
