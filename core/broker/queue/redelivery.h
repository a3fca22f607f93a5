/*
 * Redelivery: when an entry that a consumer has returned is offered again, and the timers that make
 * entries due or expire them. Loop thread. Each function may free the entry or dead-letter it.
 */
#pragma once

#include "broker/queue/queue.h"

struct failure {
	const char *cause;
	int64_t delay_ms; /* the consumer's own wish, or NO_LIMIT for the destination's */
	bool last;        /* whatever `max_redeliveries` allows */
};

/* Counts a failed delivery, or as many as make `at_least`. The entry stays where it is. */
void redelivery_count_failure(struct queue *queue, struct entry *entry, uint32_t at_least);

/* The entry, whose failure has been counted, returns after its delay unless it is out of attempts.
 */
void redelivery_retry_or_dead_letter(struct queue *queue, struct entry *entry,
				     struct failure failure);

/* The entry returns at once, flagged as redelivered but with no failure counted. */
void redelivery_return(struct queue *queue, struct entry *entry);

/* The wall clock has been set. Delivery times and expiry follow it, and delays keep their length.
 */
void redelivery_adjust_to_clock(struct queue *queue, int64_t jump_ms);

/* The queue's `deadline_task` task. */
size_t redelivery_run_deadlines(struct task *task);
