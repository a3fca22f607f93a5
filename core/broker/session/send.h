/*
 * A session's sends, and the line in which they wait at a paused or full destination. Loop thread.
 * A waiting send holds up later sends to the destination that it waits for, and those of its own
 * session to any destination that it names. It holds up nothing else.
 */
#pragma once

#include "broker/ingress/enqueue.h"
#include "broker/session/session_state.h"

struct send {
	/* While it waits. */
	struct link in_line; /* of a destination */
	struct link in_session;
	struct link in_transaction;
	uint64_t waits_for_id;

	struct session *session;
	struct transaction *transaction;
	bool refusal_fails_commit;
	bool refuse_at_commit;
	bool wants_no_confirm; /* so its sender takes it for sent; never so in a transaction */
	struct request *request;
	struct enqueue enqueue;
};

/* A destination's `admit_parked` task. */
size_t flow_control_admit_parked(struct task *task);

/* A waiting send that wants no confirm keeps its place in line. Its request is answered. */
void send_change_session(struct send *send, struct session *session);

/*
 * For when the broker stops serving: stores the waiting sends that asked for no confirm, past any
 * pause or limit, since their senders take them for sent.
 */
void flow_control_flush_unconfirmed(struct broker *broker);

/* These refuse what is waiting. */
void flow_control_refuse_destination(struct destination *destination, const struct status *reason);
void flow_control_refuse_session(struct session *session, const struct status *reason);

/* The same for a transaction, which may have ended afterwards. */
void flow_control_refuse_transaction(struct transaction *transaction, const struct status *reason);

/* Settles those of its waiting sends that wait only for their turn. It may have ended afterwards.
 */
void flow_control_admit_out_of_turn(struct transaction *transaction);

/* Whether a waiting send could never fit beside what `load` gives for each queue. */
bool flow_control_can_never_admit(struct send *send,
				  struct load (*load)(const void *context,
						      const struct queue *queue),
				  const void *context);

/* Drops the waiting sends of a transaction that rolls back. */
void flow_control_withdraw(struct transaction *transaction);
