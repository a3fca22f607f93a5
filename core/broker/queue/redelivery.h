/*
 * What becomes of an entry that comes back, comes due or expires: another try, the dead-letter
 * queue, or the bin. Loop thread. Each of these may free the entry or move it to another queue.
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

void redelivery_expire(struct queue *queue, struct entry *entry);
void redelivery_evict(struct queue *queue, struct entry *entry);

/* Makes a dead letter of a message that could not enter the destination. */
void redelivery_turn_away(struct destination *destination, struct message *message,
			  const char *cause);

/* Where a dead letter can return to, or NULL. It goes by name, so an origin made anew counts. */
struct queue *redelivery_origin(const struct broker *broker, const struct entry *entry);

/* The wall clock has been set. Delivery times and expiry follow it, and delays keep their length.
 */
void redelivery_follow_clock(struct queue *queue, int64_t jump_ms);

/* The queue's `meet_deadlines` task. */
size_t redelivery_meet_deadlines(struct task *task);
