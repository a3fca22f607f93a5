/*
 * All that a bridge needs from its own broker beyond the session interface. Loop thread. Only
 * local_broker.c sees the broker's internals, which tests/lint/layers.py checks.
 *
 * A pulled message bypasses the session interface because its hash and the bridge's totals must be
 * committed in the same batch, which a send that flow control parks could not promise.
 */
#pragma once

#include "base/log.h"
#include "broker/api/session_ops.h"
#include "broker/ports/store_port.h"
#include "broker/runtime/scheduler.h"

struct queue;

/* The wall clock, for timestamps, and the steady clock, for the scheduler and for durations. */
int64_t local_broker_now_ms(const struct broker *broker);
int64_t local_broker_steady_ms(const struct broker *broker);

struct scheduler *local_broker_scheduler(struct broker *broker);
struct log *local_broker_log(const struct broker *broker);
size_t local_broker_max_message_bytes(const struct broker *broker);

/* A change to a record is committed together with the other changes of this turn. */
uint64_t local_broker_new_record_id(struct broker *broker);
void local_broker_put_record(struct broker *broker, enum record_kind kind, uint64_t id,
			     struct slice bytes);
void local_broker_delete_record(struct broker *broker, enum record_kind kind, uint64_t id);

/* For pulling. */

enum pull_result {
	PULL_REFUSED, /* with a status; a later attempt may succeed */
	PULL_ENQUEUED,
	PULL_UNROUTED, /* accepted by a topic where no subscription or queue took it */
	PULL_DEAD_LETTERED,
};

/* Stores a message in this turn. It is dead-lettered if it is too large, or if `fault` is set. */
enum pull_result local_broker_store(struct broker *broker, struct address address,
				    struct message *message, struct blob *actor, const char *fault,
				    struct status *status);

/* True if the store is behind. `task` is then woken at the next commit. */
bool local_broker_wait_if_congested(struct broker *broker, struct task *task);

/*
 * Add a message that a bridge has dropped to the broker's counts of discards. An echo is a topic
 * message that has come back in a loop.
 */
void local_broker_count_duplicate(struct broker *broker, struct address address);
void local_broker_count_echo(struct broker *broker, struct address address);

/* For pushing. */

/* How long a wait must last before operators are told of it. */
extern const int64_t local_broker_notable_wait_ms;

/* Shows the session to operators as that of a bridge. The name must outlive the session. */
void local_broker_label_session(struct session *session, const char *bridge_name);

/* NULL if the queue or subscription does not exist. */
struct queue *local_broker_find_queue(const struct broker *broker, struct queue_ref ref);

/*
 * Return how many messages of `source` the consumer's selector has not skipped, and how long the
 * oldest of them has been due. `source` and `consumer` may be NULL.
 */
uint64_t local_broker_backlog(const struct queue *source, const struct consumer *consumer);
int64_t local_broker_lag_ms(struct broker *broker, const struct queue *source,
			    const struct consumer *consumer);
