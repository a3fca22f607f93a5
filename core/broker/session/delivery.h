/*
 * A message that is with a consumer, or held by its transaction, and the ways that can end.
 * Loop thread.
 */
#pragma once

#include "broker/queue/queue_cursor.h"
#include "broker/queue/redelivery.h"

/* Finds an entry again, or nothing if its queue has been deleted or it was settled when sent. */
struct entry_reference {
	uint64_t queue_id;
	uint64_t position;
};

struct delivery {
	struct link link;          /* in its consumer's `deliveries`, by tag, or in its `held` */
	struct consumer *consumer; /* NULL if it is held and its consumer has gone */
	uint64_t tag;
	uint64_t entry_id;
	struct entry_reference entry;
	int64_t redelivery_delay_ms;
	int64_t sent_ms; /* steady */

	bool held;
	bool refused; /* in its transaction, so it fails even if that commits */
	bool seen;    /* by the application, so it is no part of the prefetch */

	/* For a client that delivers again by itself, and reports a failure in more ways than one.
	 */
	bool has_pending_failure; /* it has failures that were counted and not yet judged */
	bool failure_counted; /* the client's next report is of the attempt that a rollback ended */
	bool flagged_without_failure; /* it went out flagged without a failure, so the client counts
				       * one more
				       */
};

/* Sends the entry, which is ready, to the tap's consumer. */
void delivery_start(struct queue_cursor *cursor, struct queue *queue, struct entry *entry,
		    struct message *message);

/* NULL if it is gone. */
struct entry *delivery_entry(const struct broker *broker, const struct delivery *delivery,
			     struct queue **queue);

void delivery_mark_seen(struct delivery *delivery);

/* Takes it from its consumer for a transaction. */
void delivery_hold(struct delivery *delivery);

/* Holds an entry again for a branch that was prepared before a restart. */
struct delivery *delivery_restore_held(struct queue *queue, struct entry *entry);

/* Gives a held one back to its consumer, which must still be there. */
void delivery_resume(struct delivery *delivery);

/* Counts a failure, and leaves it where it is. `number` is the client's count of attempts, or 0. */
void delivery_count_failure(struct broker *broker, struct delivery *delivery, uint32_t number);

/* Each of these frees it. */

void delivery_acknowledge(struct broker *broker, struct delivery *delivery);
void delivery_expire(struct broker *broker, struct delivery *delivery);

/* If it has been blamed it is judged, for that cause or a general one. Else it returns flagged. */
void delivery_return(struct broker *broker, struct delivery *delivery, const char *cause);

/* It has failed, and gets no further attempt. */
void delivery_reject(struct broker *broker, struct delivery *delivery, const char *cause);

/* It never reached the application, so it returns as it was. */
void delivery_return_unseen(struct broker *broker, struct delivery *delivery);

/* Leaves the entry as it is. */
void delivery_free(struct delivery *delivery);
