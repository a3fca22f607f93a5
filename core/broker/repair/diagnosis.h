/*
 * Explains why the messages of a queue are not moving. Loop thread. A diagnosis reads no message
 * and changes nothing, and its time does not grow with depth, so every destination can be diagnosed
 * at once.
 */
#pragma once

#include "broker/ingress/queue_limits.h"
#include "broker/queue/queue.h"

/* A shorter wait is taken for normal work by a consumer, a transaction or a bridge's target. */
enum {
	NOTABLE_WAIT_MS = 3000
};

/* X(constant, code, remedy), the most urgent first. */
#define CAUSES(X)                                                 \
	X(DISK_LOW, "disk_low", "free_disk")                      \
	X(MEMORY_LOW, "memory_low", "free_memory")                \
	X(FULL, "full", "raise_limit")                            \
	X(PAUSED, "paused", "resume")                             \
	X(PREPARED, "prepared_transaction", "decide_transaction") \
	X(TARGET_FULL, "bridge_target_full", "check_bridge")      \
	X(UNACKNOWLEDGED, "unacknowledged", "close_connection")   \
	X(UNCOMMITTED, "open_transaction", "close_connection")    \
	X(DAMAGED, "damaged", "purge")                            \
	X(NO_MATCH, "no_selector_matches", "move")                \
	X(NOT_ASKING, "not_asking", "close_connection")           \
	X(NO_CONSUMER, "no_consumer", "move")                     \
	X(CLIENT_AWAY, "client_away", "move")                     \
	X(DEAD_LETTERS, "dead_letters", "retry")                  \
	X(REDELIVERY_DELAY, "redelivery_delay", "deliver")        \
	X(SCHEDULE_BLOCKED, "schedule_blocked", "see_schedules")  \
	X(TAKING_TURNS, "taking_turns", NULL)                     \
	X(HELD_BY_MOVE, "held_by_move", NULL)                     \
	X(COMMITTING, "committing", NULL)                         \
	X(SCHEDULED, "scheduled", "deliver")                      \
	X(SCHEDULES, "schedules", "see_schedules")                \
	X(RETAINED, "retained", NULL)                             \
	X(MOVING, "moving", NULL)                                 \
	X(EMPTY, "empty", NULL)

#define CAUSE_CONSTANT(constant, code, remedy) CAUSE_##constant,
enum cause {
	CAUSES(CAUSE_CONSTANT) CAUSE_COUNT
};
#undef CAUSE_CONSTANT

extern const char *const cause_names[];
extern const char *const cause_remedies[]; /* NULL where nothing is to be done */

/* Borrows from the broker. Members that do not apply to the cause are zero. */
struct finding {
	enum cause cause;
	bool needs_attention;
	struct queue_ref ref; /* where the remedy applies; an empty name means the whole broker */
	uint64_t messages;
	int64_t for_ms;   /* how long the cause has lasted */
	int64_t until_ms; /* wall clock: when a delay ends */

	const struct pause *pause;
	const char *peer;
	const char *bridge;
	uint64_t session_id;
	uint64_t branch_id;
	uint64_t job_id;
	struct limit_violation excess;
};

/* Has two findings, since a queue can be blocked at both ends: full, and without a consumer. */
struct diagnosis {
	struct finding main;
	struct finding also; /* CAUSE_EMPTY if there is no second finding */
};

struct diagnosis diagnose_queue(struct queue *queue);

/* Only the topic's own pause, and nothing about its subscriptions. */
struct diagnosis diagnose_topic_pause(const struct destination *topic);

/* For a topic, gives the topic's own pause or else the diagnosis of its worst subscription. */
struct diagnosis diagnose_destination(const struct destination *destination);

/* Appends the finding as an English sentence. */
void finding_add_sentence(struct buffer *out, const struct finding *finding);
