/*
 * x
 */
#pragma once

#include "admin/operation/admin_op.h"
#include "broker/repair/diagnosis.h"

/* A destination, or one subscription. A topic's figures are the sums over its subscriptions. */
struct queue_view {
	struct queue_ref ref;
	enum pause_scope state;    /* the operator's pause, or a move's hold */
	const struct pause *pause; /* the operator's */
	uint64_t job_id;
	struct load load;
	uint64_t counts[ENTRY_STATE_COUNT];
	uint64_t uncommitted;
	uint64_t dead_letters;
	int64_t oldest_age_ms; /* -1 if it is empty */
	size_t consumers;
	const struct meter *meter;
	struct diagnosis diagnosis;

	/* Of a destination. */
	bool temporary;
	int64_t created_ms;
	size_t producers;
	size_t subscriptions;
	const struct attributes *attributes;
	const struct totals *totals;

	/* Of a subscription. */
	bool durable;
	const char *client_id;
	struct slice selector;
};

/* Whether it counts in the caller's lists and totals. A node shows only what it serves. */
bool admin_observes(const struct admin_op *op, const struct destination *destination);

/* Whether no grant keeps the caller's view to some of the destinations. */
static inline bool admin_observes_all(const struct admin_op *op)
{
	return principal_may(op->principal, RIGHT_OBSERVE, (struct queue_ref){0});
}

bool admin_view_queue(const struct admin_op *op, struct queue_ref ref, struct queue_view *view,
		      struct status *status);

/* `first_ms` is by the wall clock here. A meter and its depth come from a view. */
void admin_chart(const struct admin *admin, struct meters meters, uint64_t depth,
		 enum chart_span span, struct chart *chart);

/* How fast something fills or drains. */
struct queue_trend {
	struct rates rates;
	int64_t drain_ms; /* at these rates; -1 for never */
	struct chart recent;
};

void admin_view_trend(const struct admin *admin, const struct meter *meter, uint64_t depth,
		      struct queue_trend *pace);

/* Every destination, by name, and after a topic its subscriptions. */
void admin_list_queue_views(const struct admin_op *op,
			    void (*item)(void *context, const struct queue_view *view),
			    void *context);

/* Destinations used at or since that steady time. `item` returns false to end the list. */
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

/* A position in a sorted list, which stays meaningful while the list changes. */
struct queue_sort_key {
	int64_t rank;
	enum destination_type type;
	struct slice name;
};

struct queue_view_query {
	int type;          /* an enum destination_type, or -1 for both */
	struct slice text; /* in the name, in any letter case */
	enum queue_sort_order order;
	bool descending;
	const struct queue_sort_key *after; /* or NULL */
	size_t limit;
	void (*item)(void *context, const struct queue_view *view);
	void *context;

	/* Results. */
	size_t total;
	bool has_more;
	struct queue_sort_key last; /* during `item`, its own */
};

/* Ties stand in rising order of name, whichever way the ranks go. */
int queue_sort_keys_compare(const struct queue_sort_key *a, const struct queue_sort_key *b,
			    const struct queue_view_query *query);

void admin_list_destinations(const struct admin_op *op, struct queue_view_query *query);

/* The queues, paused topics and subscriptions that need attention, the most urgent first. */
void admin_list_attention(const struct admin_op *op, struct queue_view_query *query);

bool admin_list_subscriptions(const struct admin_op *op, struct queue_ref topic,
			      struct queue_view_query *query, struct status *status);
