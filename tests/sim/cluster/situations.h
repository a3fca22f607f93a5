/*
 * The situations that the simulation of a cluster must meet; see sim/coverage.h.
 */
#pragma once

#include "sim/stored/situations.h"

#define SITUATIONS(X)                                                                              \
	X(REVOKED, "leases revoked by another node")                                               \
	X(REVOCATION_TOO_LATE, "revocations that found the lease renewed")                         \
	X(REJOINED, "nodes that found their lease revoked, and joined anew")                       \
	X(COMMIT_OF_REVOKED, "commits refused for a revoked lease")                                \
	X(COMMIT_ANSWER_LOST, "commits whose answer was lost")                                     \
	X(COMMIT_AFTER_KILL, "commits stored after their node was killed")                         \
	X(TWO_PHASE_COMMIT, "commits that stored other nodes' participants")                       \
	X(PENDING_COMMIT, "commits that were stored first and applied in later batches")           \
	X(FENCE_RAISED, "fence counters raised")                                                   \
	X(FENCED_BY_COUNTER, "commits refused because a participant had raised its fence counter") \
	X(FENCED_BY_LEASE, "commits refused because a participant's lease had ended")              \
	X(REVOKED_AMID_DECISION, "revocations while a decision was in the store")                  \
	X(SLOTS_TRANSFERRED, "transfers of slots")                                                 \
	X(FORGOTTEN, "nodes forgotten")                                                            \
	X(DRAINED, "drains that completed")                                                        \
	X(STOPPED, "clean stops")                                                                  \
	X(LINK_TIMED_OUT, "links that timed out")                                                  \
	X(OUTBOX_FORWARD, "forwarded copies that passed through the outbox")                       \
	X(OUTBOX_DEAD_LETTER, "dead letters that passed through the outbox")                       \
	X(OUTBOX_MOVE, "moved messages that passed through the outbox")                            \
	X(NON_PERSISTENT_STORED, "non-persistent messages stored for another node")                \
	X(RESEND_OF_STORED, "resends of a message that was stored already")                        \
	X(REMOTE_DELIVERY, "deliveries through another node")                                      \
	X(SUBSCRIPTION_DELIVERY, "deliveries from a durable subscription")                         \
	X(REDELIVERY, "redeliveries")                                                              \
	X(TERMINATED, "connections ended by their node")                                           \
	X(COMMITTED_IN_DOUBT, "transactions that committed without a confirm")                     \
	X(PREPARED_SURVIVED, "prepared branches committed after a node was lost")                  \
	X(PREPARED_RECOVERED, "prepared branches first learnt of by recovery")                     \
	X(PAUSE_SEEN_ELSEWHERE, "confirmed pauses checked on another node")                        \
	X(RESTORED_BY_NEW_OWNER, "restores started by another node than the purge")                \
	X(ARCHIVE_JOB_TAKEN_OVER, "restores and replays that a second node went on with")          \
	X(OUTBOX_REPLAY, "replayed messages that passed through the outbox")                       \
	X(TRACED_ONCE, "copies with one send and one acknowledgement in the trace")

enum situation {
	LAST_STORE_SITUATION = STORE_SITUATION_COUNT - 1,
	SITUATIONS(SITUATION_CONSTANT)
};
