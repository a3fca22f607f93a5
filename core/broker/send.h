/*
 * A session's sends, and the line in which they wait at a paused or full destination. Loop thread.
 * A waiting send holds up later sends to that destination, and nothing else.
 */
#pragma once

#include "broker/posting.h"
#include "broker/session_state.h"

struct send {
	struct link in_line;    /* of a destination while it waits; then of its transaction */
	struct link in_session; /* while it waits */
	uint64_t waits_for_id;
	struct session *session;
	struct transaction *transaction;
	struct request *request;
	struct posting posting;
};

void send_free(struct send *send);

/* A destination's `admit_parked` task. */
size_t send_admit_parked(struct task *task);

/* These refuse what is waiting. */
void send_refuse_parked(struct destination *destination, const struct status *reason);
void send_refuse_all(struct session *session, const struct status *reason);

/* Drops the waiting sends of a transaction that rolls back. */
void send_withdraw(struct transaction *transaction);

/*
 * Sends all the messages or none, for a caller without a session, and never waits. `ids` gets one
 * for each. The caller awaits the journal.
 */
bool send_at_once(struct broker *broker, struct address address, struct message *const *messages,
		  size_t count, uint64_t *ids, struct status *status);
