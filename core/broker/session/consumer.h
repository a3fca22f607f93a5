/*
 * A consumer: a session's wish for messages, with a tap on each queue that can meet it.
 * Loop thread. Only a consumer of a list, or of queues by wildcard, has other than one tap.
 */
#pragma once

#include "broker/session/delivery.h"
#include "broker/session/session_state.h"

struct consumer {
	struct recipient recipient;
	struct link link;            /* in its session */
	struct link among_wildcards; /* if it is one */
	struct session *session;
	void *context;
	enum destination_type type;
	char *name; /* as it asked */

	enum ack_mode ack_mode;
	uint32_t prefetch;
	int64_t redelivery_delay_ms;
	bool suspended;       /* it gets nothing for now, and a pull or a drain waits */
	bool pull_is_overdue; /* the deadline of its pull or drain came while it was suspended */
	bool shares_subscription; /* it lets other consumers use its durable subscription at the
				     same time */

	struct list cursors;
	struct list deliveries;
	uint32_t unsettled;
	uint32_t seen;         /* of those */
	struct list held;      /* by transactions */
	uint64_t unseen_after; /* a tag */
	int64_t progress_ms;   /* steady: when it came, or last settled its oldest delivery */
	struct id_map release_counts; /* see release_loop.h */

	uint32_t credit;
	bool draining;
	struct task pull_deadline; /* or that of a drain */
	struct task ack_deadline;
	int64_t ack_deadline_ms; /* when that is due, or NEVER_MS */
};

enum closing {
	CLOSING_ASKED,  /* by the client */
	CLOSING_FORCED, /* by the broker, so no message is to blame */
	CLOSING_LOST,
	CLOSING_TOO_SLOW, /* which is much the same */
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

/* These refuse a session with that many, and what cannot be done with a list of destinations. */
bool consumer_check_count(size_t count, struct status *status);
bool consumer_check_list(const struct consumer_spec *spec, struct status *status);

/* Refusals of settlements. The second returns the status. */
bool settlement_check_id(uint64_t entry_id, uint64_t highest_delivered_id, struct status *status);
const struct status *settlement_stale_refusal(struct status *status);

/* It has no tap yet. */
struct consumer *consumer_create(struct session *session, const struct consumer_spec *spec);
void consumer_attach(struct consumer *consumer, struct queue *queue);

/* NULL unless it is one of this consumer's, and not held. */
struct delivery *consumer_delivery(const struct consumer *consumer, uint64_t tag);

/* The application has seen every delivery up to that tag. */
void consumer_mark_seen(struct consumer *consumer, uint64_t tag);

/* Whether one of its queues has another consumer. */
bool consumer_competes(const struct consumer *consumer);

/* Ends its being suspended. */
void consumer_resume(struct consumer *consumer);

void consumer_end_pull(struct consumer *consumer);

/* It has just been given a message of that queue, which may have an `ack_timeout_ms`. */
void consumer_expect_ack(struct consumer *consumer, const struct queue *queue);

/* After that attribute may have changed. */
void consumers_recheck_ack_deadlines(struct queue *queue);

/* If it has room, tells the queues that found it without. */
void consumer_offer_room(struct consumer *consumer);

/* Gives back what it holds, and frees it. */
void consumer_close(struct consumer *consumer, enum closing closing);

/* Taps a new queue for each wildcard consumer that it matches. */
void consumers_attach_wildcards(struct queue *queue);

/* Takes every tap off a queue that is going. Consumers that named it are cancelled. */
void consumers_cancel(struct queue *queue, const struct status *reason);
