/*
 * A delivery: a message that has been sent to a consumer and is not yet settled, or that a
 * transaction has acknowledged and not yet committed. Loop thread. A delivery refers to its entry
 * by queue id and position, so it may outlive the entry.
 */
#pragma once

#include "broker/queue/queue_cursor.h"
#include "broker/queue/redelivery.h"

/* Locates an entry. Finds nothing if the queue has been deleted, or the message was pre-settled. */
struct entry_reference {
	uint64_t queue_id;
	uint64_t position;
};

struct delivery {
	struct link link;          /* in its consumer's `deliveries`, sorted by tag, or `held` */
	struct consumer *consumer; /* NULL if a transaction holds it and the consumer has closed */
	uint64_t tag;
	struct blob *actor; /* the consumer's session; may be NULL */
	uint64_t entry_id;
	struct entry_reference entry;
	int64_t redelivery_delay_ms;
	int64_t sent_ms; /* steady clock */

	bool held;
	bool refused; /* negatively acknowledged in its transaction, so a commit counts a failure */
	bool provisional; /* held with OUTCOME_PROVISIONAL */
	bool seen;        /* the application has it, so it does not count as prefetch */

	/*
	 * The rest is for a client that redelivers from its own memory, and may report one failure
	 * more than once.
	 */

	/* A failure was counted, and the choice to retry or dead-letter is still to be made. */
	bool has_pending_failure;

	/* A rollback counted the failure that the client will report next. */
	bool failure_counted;

	/*
	 * Sent as redelivered with no failure counted, so the client's count of attempts is one
	 * higher.
	 */
	bool flagged_without_failure;
};

/* Sends a ready entry to the cursor's consumer. */
void delivery_start(struct queue_cursor *cursor, struct queue *queue, struct entry *entry,
		    struct message *message);

/* Returns the delivery's entry and sets `*queue`. NULL if the entry is gone. */
struct entry *delivery_entry(const struct broker *broker, const struct delivery *delivery,
			     struct queue **queue);

void delivery_mark_seen(struct delivery *delivery);

/* Moves the delivery from its consumer's unsettled list to its held list, for a transaction. */
void delivery_hold(struct delivery *delivery);

/* Creates the held delivery of an entry for a branch that was prepared before a restart. */
struct delivery *delivery_restore_held(struct queue *queue, struct entry *entry,
				       struct blob *actor);

/* Returns a held delivery to its consumer after a rollback. The consumer must still be open. */
void delivery_resume(struct delivery *delivery);

/*
 * Counts a failure, and leaves the delivery where it is. `number` is the client's count of
 * attempts, or 0. `cause` may be NULL for a general one.
 */
void delivery_count_failure(struct broker *broker, struct delivery *delivery, uint32_t number,
			    const char *cause);

/* Every function from here on frees the delivery. */

void delivery_acknowledge(struct broker *broker, struct delivery *delivery);
void delivery_expire(struct broker *broker, struct delivery *delivery);

/*
 * With a failure pending, retries or dead-letters the message; `cause` may be NULL for a general
 * one. Otherwise the message returns to its queue, flagged as redelivered.
 */
void delivery_return(struct broker *broker, struct delivery *delivery, const char *cause);

/* As delivery_return() with a failure pending, but only a set `max_redeliveries` allows a retry. */
void delivery_give_up(struct broker *broker, struct delivery *delivery, const char *cause);

/* Counts a failure, and dead-letters the message with no further attempt. */
void delivery_reject(struct broker *broker, struct delivery *delivery, const char *cause);

/* Returns a message that never reached the application to its queue, unchanged. */
void delivery_return_unseen(struct broker *broker, struct delivery *delivery);

/* Frees the delivery without touching its entry. */
void delivery_free(struct delivery *delivery);
