/*
 * Read-only views of destinations and subscriptions, and sorted pages of them. Loop thread. A view
 * borrows from the broker, so it must be used before the broker next runs.
 */
#pragma once

#include "admin/operation/admin_op.h"
#include "broker/repair/diagnosis.h"

/* A destination, or one subscription. A topic's figures are the sums over its subscriptions. */
struct queue_view {
	struct queue_ref ref;
	enum pause_scope state;    /* set by an operator's pause or by a running move */
	const struct pause *pause; /* the operator's pause */
	uint64_t job_id;
	struct load load;
	uint64_t counts[ENTRY_STATE_COUNT];
	uint64_t uncommitted;
	uint64_t dead_letters;
	int64_t oldest_age_ms; /* -1 if there is no message */
	size_t consumers;
	const struct meter *meter;
	struct diagnosis diagnosis;

	/* For a destination only. */
	bool temporary;
	int64_t created_ms;
	size_t producers;
	size_t subscriptions;
	const struct attributes *attributes;
	const struct totals *totals;

	/* For a subscription only. */
	bool durable;
	const char *client_id;
	struct slice selector;
};

/*
 * Whether the destination counts in the requester's lists and totals. Other nodes' destinations do
 * not.
 */
bool admin_observes(const struct admin_op *op, const struct destination *destination);

/* Whether the requester may observe every destination. */
static inline bool admin_observes_all(const struct admin_op *op)
{
	return principal_may(op->principal, RIGHT_OBSERVE, (struct queue_ref){0});
}

bool admin_view_queue(const struct admin_op *op, struct queue_ref ref, struct queue_view *view,
		      struct status *status);

/*
 * Charts meters taken from a view, given the present depth. The chart's `first_ms` is wall-clock
 * time.
 */
void admin_chart(const struct admin *admin, struct meters meters, uint64_t depth,
		 enum chart_span span, struct chart *chart);

/* Charts the durations of a meter taken from a view, in the last `count` steps. */
void admin_chart_durations(const struct admin *admin, const struct meter *meter,
			   enum chart_span span, size_t count, struct duration_chart *chart);

/* How fast a queue is filling or draining. */
struct queue_trend {
	struct rates rates;
	int64_t drain_ms; /* time until empty at these rates, or -1 for never */
	struct chart recent;
};

void admin_view_trend(const struct admin *admin, const struct meter *meter, uint64_t depth,
		      struct queue_trend *trend);

/*
 * Visits the observable destinations by name, each topic followed by its subscriptions. It leaves
 * out the backlogs of MQTT sessions.
 */
void admin_list_queue_views(const struct admin_op *op,
			    void (*item)(void *context, const struct queue_view *view),
			    void *context);

/*
 * Visits the destinations used at or after the steady time `since_ms`. `item` returns false to
 * stop.
 */
void admin_list_used(const struct admin_op *op, int64_t since_ms,
		     bool (*item)(void *context, const struct queue_view *view), void *context);

enum queue_sort_order {
	ORDER_NAME,
	ORDER_TYPE,
	ORDER_STATE,
	ORDER_DEPTH,
	ORDER_BYTES,
	ORDER_CONSUMERS,
	ORDER_PRODUCERS,
	ORDER_OLDEST_AGE,
};

extern const char *const queue_sort_order_names[];

/* A paging cursor: a position in a sorted list that stays meaningful while the list changes. */
struct queue_sort_key {
	int64_t rank;
	enum destination_type type;
	struct slice name;
};

struct queue_view_query {
	int type;          /* an enum destination_type, or -1 for both */
	struct slice text; /* a substring of the name, in any letter case */
	enum queue_sort_order order;
	bool descending;
	const struct queue_sort_key *after; /* NULL for the first page */
	size_t limit;
	void (*item)(void *context, const struct queue_view *view);
	void *context;

	/* Results. */
	size_t total;
	bool has_more;
	struct queue_sort_key last; /* during `item`, the key of that item */
};

/* Equal ranks are in ascending order of name, even in a descending query. */
int queue_sort_keys_compare(const struct queue_sort_key *a, const struct queue_sort_key *b,
			    const struct queue_view_query *query);

/* The topics of MQTT sessions are listed only if the query's text starts as their names do. */
void admin_list_destinations(const struct admin_op *op, struct queue_view_query *query);

/* Lists the queues, paused topics and subscriptions that need attention, most urgent first. */
void admin_list_attention(const struct admin_op *op, struct queue_view_query *query);

bool admin_list_subscriptions(const struct admin_op *op, struct queue_ref topic,
			      struct queue_view_query *query, struct status *status);
