/*
 * A consumer, with a cursor on each queue that it reads. Loop thread. Only a consumer of a list, or
 * of queues by wildcard, has other than exactly one cursor. A consumer owns its deliveries until
 * they are settled or a transaction holds them.
 */
#pragma once

#include "broker/session/delivery.h"
#include "broker/session/session_state.h"

struct consumer {
	struct recipient recipient;
	struct link link;     /* in its session's consumers */
	uint64_t wildcard_id; /* 0 unless it consumes from queues by wildcard */
	struct session *session;
	void *context;
	uint64_t number;                    /* within its session, from 1 */
	struct advisory_listener *listener; /* NULL unless it consumes from advisory topics */
	enum destination_type type;
	char *name; /* the destination, pattern or list as the client gave it */

	enum ack_mode ack_mode;
	uint32_t prefetch;
	int64_t redelivery_delay_ms;
	bool suspended;           /* gets no deliveries, and its pull or drain does not time out */
	bool pull_is_overdue;     /* the pull or drain came due while the consumer was suspended */
	bool shares_subscription; /* other consumers may use its durable subscription too */

	bool retroactive;
	uint64_t delivered;
	uint64_t acknowledged;

	struct list cursors;
	struct list deliveries;
	uint32_t unsettled;
	uint32_t seen;         /* the unsettled deliveries that the application has seen */
	struct list held;      /* deliveries that transactions hold */
	uint64_t unseen_after; /* the application has seen no tag above this */

	/* Steady clock: when it was created, or last settled its oldest delivery. */
	int64_t progress_ms;
	struct id_map release_counts; /* by entry id; see release_loop.h */

	uint32_t credit;
	bool draining;
	struct task pull_deadline; /* also ends a drain */
	size_t counted_bytes;      /* in MEMORY_OBJECTS, with its selector */
	int64_t pull_due_ms;       /* steady clock */
	struct task ack_deadline;
	int64_t ack_deadline_ms; /* when `ack_deadline` is due, or NEVER_MS */
};

enum closing {
	CLOSING_ASKED,  /* the client closed the consumer */
	CLOSING_FORCED, /* the broker closed it, so no failure is counted */
	CLOSING_LOST,
	CLOSING_TOO_SLOW, /* `ack_timeout_ms` passed; failures count as for CLOSING_LOST */
};

static inline struct consumer *cursor_consumer(const struct queue_cursor *cursor)
{
	return CONTAINER_OF(cursor->recipient, struct consumer, recipient);
}

static inline bool consumer_has_room(const struct consumer *consumer)
{
	return consumer->session->consumers.writable && !consumer->suspended &&
	       consumer->unsettled < LIMIT_TRANSACTION_STEPS &&
	       (consumer->recipient.pulling || consumer->credit ||
		consumer->unsettled - consumer->seen < consumer->prefetch);
}

/*
 * The checks of a subscribe that the cluster's proxy repeats: that a session with `count` consumers
 * is within its limit, and that a consumer of a list asks for nothing unsupported.
 */
bool consumer_check_count(size_t count, struct status *status);
bool consumer_check_list(const struct consumer_spec *spec, struct status *status);

/*
 * The refusals of a settlement that the cluster's proxy repeats: an id that was never delivered,
 * and a message that has returned to its queue. settlement_stale_refusal() returns `status`.
 */
bool settlement_check_id(uint64_t entry_id, uint64_t highest_delivered_id, struct status *status);
const struct status *settlement_stale_refusal(struct status *status);

/* Whether the destination takes another consumer of that session. */
bool consumer_is_admitted(const struct destination *destination, const struct session *session,
			  struct status *status);

/* The new consumer has no cursor until consumer_attach(). */
struct consumer *consumer_create(struct session *session, const struct consumer_spec *spec);
void consumer_attach(struct consumer *consumer, struct queue *queue);

/*
 * The consumer's unsettled delivery with that tag. NULL if there is none, or a transaction holds
 * it.
 */
struct delivery *consumer_delivery(const struct consumer *consumer, uint64_t tag);

/* Records that the application has seen every delivery up to that tag. */
void consumer_mark_seen(struct consumer *consumer, uint64_t tag);

/* Whether any of the consumer's queues has another consumer. */
bool consumer_competes(const struct consumer *consumer);

/* Clears `suspended`, and catches up on an overdue pull or drain. */
void consumer_resume(struct consumer *consumer);

void consumer_end_pull(struct consumer *consumer);

/* Arms the queue's `ack_timeout_ms`, if it has one. Call after each delivery from the queue. */
void consumer_expect_ack(struct consumer *consumer, const struct queue *queue);

/* Call after the queue's `ack_timeout_ms` may have changed. */
void consumers_recheck_ack_deadlines(struct queue *queue);

/* If the consumer has room again, resumes dispatch from the queues that found it full. */
void consumer_offer_room(struct consumer *consumer);

/* Returns the consumer's unsettled deliveries to their queues, and frees it. */
void consumer_close(struct consumer *consumer, enum closing closing);

/* Attaches each matching wildcard consumer to a queue that is new on this node. */
void consumers_attach_wildcards(struct queue *queue);

/* Stops attaching the consumer to new queues, if it consumes by wildcard. */
void consumer_end_wildcard(struct consumer *consumer);

/*
 * Detaches every consumer from a queue that is being deleted or is changing owner. All but wildcard
 * consumers are also cancelled and freed.
 */
void consumers_cancel(struct queue *queue, const struct status *reason);
