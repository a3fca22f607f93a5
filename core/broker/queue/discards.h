/*
 * Counts and logs the messages that the broker accepted and that no consumer will get. Loop thread.
 * Every path that drops such a message reports it here, except a purge, which has its job's report.
 */
#pragma once

#include "base/id_set.h"
#include "broker/runtime/log_throttle.h"
#include "message/name.h"

/* X(constant, name in the API, log level, cause for the log) */
#define DISCARD_REASONS(X)                                                                      \
	X(UNDELIVERABLE, "undeliverable", LOG_WARNING,                                          \
	  "delivery failed for good, and dead_letter_queue is null")                            \
	X(EXPIRED, "expired", LOG_INFO, "no dead-letter queue takes what expires there")        \
	X(EVICTED, "evicted", LOG_INFO, "limit_behavior made room for a newer message")         \
	X(UNROUTED, "unrouted", LOG_INFO, "no subscription or queue takes it from the topic")   \
	X(ABANDONED, "abandoned", LOG_INFO, "it lasted only as long as its consumer")           \
	X(DELETED, "deleted", LOG_WARNING, "it was deleted, or replaced by a new subscription") \
	X(SESSION_ENDED, "session_ended", LOG_WARNING,                                          \
	  "its MQTT session expired or started clean, or its group lost its last member")       \
	X(DUPLICATE, "duplicate", LOG_INFO, "the same message had been accepted before")        \
	X(REFUSED, "refused", LOG_WARNING,                                                      \
	  "it was refused, and its sender had asked for no confirm")                            \
	X(UNCONFIRMED, "unconfirmed", LOG_WARNING,                                              \
	  "its sender's connection ended while it waited for room or a resume")                 \
	X(ECHO, "echo", LOG_INFO, "bridges had already carried it through this topic")          \
	X(REPLACED, "replaced", LOG_INFO, "a newer message had the same last_value_key")        \
	X(CANCELLED, "cancelled", LOG_INFO, "a client removed it from the scheduler")

#define DISCARD_CONSTANT(constant, name, level, cause) DISCARD_##constant,
enum discard_reason {
	DISCARD_REASONS(DISCARD_CONSTANT) DISCARD_REASON_COUNT
};
#undef DISCARD_CONSTANT

extern const char *const discard_reason_names[];

/* Starts zeroed. */
struct discards {
	uint64_t counts[DISCARD_REASON_COUNT]; /* since the broker started */
	struct log_throttle logs[DISCARD_REASON_COUNT];
};

void discards_add(struct broker *broker, enum discard_reason reason, struct queue_ref ref,
		  uint64_t messages);

/* Counts one message that was sent to those destinations, which need not exist any more. */
void discards_add_send(struct broker *broker, enum discard_reason reason,
		       const id_set *destination_ids);

/* Logs what the throttles are still withholding. */
void discards_flush(struct discards *discards);
