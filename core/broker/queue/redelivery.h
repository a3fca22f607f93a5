/*
 * Redelivery: when an entry that a consumer has returned is offered again, and the timers that make
 * entries due or expire them. Loop thread. Each function may free the entry or dead-letter it.
 */
#pragma once

#include "broker/queue/queue.h"

struct failure {
	const char *cause;
	int64_t delay_ms; /* the consumer's own delay, or NO_LIMIT for the destination's */
	bool last;        /* allow no further attempt, whatever `max_redeliveries` says */
};

/* Adds one to the entry's failures, or raises them to `at_least`. Its state does not change. */
void redelivery_count_failure(struct queue *queue, struct entry *entry, uint32_t at_least);

/*
 * Offers the entry again after its delay, or dead-letters it if it is out of attempts. Count the
 * failure first.
 */
void redelivery_retry_or_dead_letter(struct queue *queue, struct entry *entry,
				     struct failure failure);

/* Offers the entry again at once, flagged as redelivered but with no failure counted. */
void redelivery_return(struct queue *queue, struct entry *entry);

/*
 * Call when the wall clock has jumped. Delivery times and expiry follow the new time, but
 * redelivery delays keep their length.
 */
void redelivery_adjust_to_clock(struct queue *queue, int64_t jump_ms);

/* Runs as a queue's `deadline_task`: makes due entries ready, and expires the others. */
size_t redelivery_run_deadlines(struct task *task);
