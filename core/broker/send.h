/*
 * A session's sends, and the line in which they wait at a paused or full destination. Loop thread.
 * A waiting send holds up later sends to that destination, and nothing else.
 */
#pragma once

#include "broker/posting.h"
#include "broker/session_state.h"

struct send {
	/* While it waits. */
	struct link in_line; /* of a destination */
	struct link in_session;
	struct link in_transaction;
	uint64_t waits_for_id;

	struct session *session;
	struct transaction *transaction;
	bool commit_reports;
	struct request *request;
	struct posting posting;
};

/* A destination's `admit_parked` task. */
size_t send_admit_parked(struct task *task);

/* These refuse what is waiting. */
void send_refuse_parked(struct destination *destination, const struct status *reason);
void send_refuse_all(struct session *session, const struct status *reason);

/* Drops the waiting sends of a transaction that rolls back. */
void send_withdraw(struct transaction *transaction);

struct send_batch {
	struct address address;
	struct message *const *messages;
	size_t count;
	const struct past *pasts; /* one for each message, or NULL */
	struct sequence sequence; /* if it repeats an earlier batch's, it gets that one's ids */
	uint64_t *ids;            /* gets one for each message */
};

/* Sends all or none, for a caller without a session, and never waits. The caller awaits the
 * journal. */
bool send_at_once(struct broker *broker, const struct send_batch *batch, struct status *status);
