/*
 * What operators can see. Loop thread.
 * A view borrows from the broker, so it must be used before the broker next runs.
 */
#pragma once

#include "admin/state/admin.h"
#include "broker/api/xa.h"
#include "broker/ports/store_port.h"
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

struct consumer_view {
	struct queue_ref ref; /* as it asked */
	struct slice selector;
	uint32_t prefetch;
	uint32_t unsettled;
	int64_t oldest_unsettled_ms; /* its age, or -1 */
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
 * By id, from the first that is at least `first_id`. `item` returns false to end the list. Unless
 * `source` is NULL, a view has only the consumers of that queue, topic or subscription.
 */
void admin_list_connections(const struct admin_op *op, uint64_t first_id,
			    const struct queue_ref *source,
			    bool (*item)(void *context, const struct connection_view *view),
			    void *context);

struct transaction_view {
	uint64_t id;
	struct xid xid;
	const char *state;
	const char *user;
	const char *client_id;
	const char *forced_by; /* or NULL */
	int64_t started_ms;
	int64_t prepared_ms;
	size_t sends;
	size_t acknowledgements;
	ARRAY_OF(struct queue_ref) destinations;
};

/* Returns false to end the list. */
typedef bool transaction_item(void *context, const struct transaction_view *view);

/* The XA branches by id, from the first that is at least `first_id`. */
void admin_list_transactions(const struct admin_op *op, uint64_t first_id, transaction_item *item,
			     void *context);
bool admin_view_transaction(const struct admin_op *op, uint64_t id, transaction_item *item,
			    void *context, struct status *status);

/* Those with an id below that one, newest first. `item` returns false to end the list. */
void admin_list_jobs(const struct admin_op *op, uint64_t below_id, job_item *item, void *context);

/* For a caller with grants, the totals are those of its destinations and its own connections. */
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

	/* Of the whole broker, so NULL and 0 for a user who has only some destinations. */
	const uint64_t *discards; /* by reason */
	uint64_t resends_forgotten;
};

struct broker_view admin_view_broker(const struct admin_op *op);

/* Charts the sum of the destinations that the caller observes, given their depth now. */
void admin_chart_broker(const struct admin_op *op, uint64_t depth, enum chart_span span,
			struct chart *chart);
