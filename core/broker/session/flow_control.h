/*
 * Producer flow control: parks the sends that meet a paused or full destination. Loop thread.
 *
 * Each destination has one line of parked sends, in order of arrival. A parked send holds up later
 * sends to the destination that it waits for, and its own session's later sends to any destination
 * that it names. It holds up nothing else. Once a session has too many bytes parked,
 * session_may_send() makes its protocol stop reading.
 */
#pragma once

#include "broker/session/send.h"

/* Parks a send in the destination's line, or refuses it if there is no room for it to wait. */
void flow_control_park(struct send *send, struct destination *destination);

/* Takes a send out of its line. Does nothing if it is not parked. */
void flow_control_unpark(struct send *send);

/* Unparks a send, and wakes its line, since the sends behind it may now be first. */
void flow_control_leave_line(struct send *send);

/*
 * Finds the nearest earlier parked send of the same session and transaction to one of the same
 * destinations, and returns the destination where it waits, or NULL. That can be a queue which
 * `send` never reaches: another member of a list, or one with a selector in `forward_to`. `send`
 * must still wait behind it, to keep their order. An implicit transaction counts as none.
 */
struct destination *flow_control_line_of_earlier_send(const struct send *send);

/* A destination's `admit_parked` task: admits its line from the front, until a send is blocked. */
size_t flow_control_admit_parked(struct task *task);

/*
 * Completes or refuses a transaction's parked sends, ahead of others in line, until one is blocked
 * by a pause or a limit, or must stay behind an earlier send of its session. The transaction may
 * have ended on return.
 */
void flow_control_admit_out_of_turn(struct transaction *transaction);

/* Whether a parked send would be refused even if each queue held only what `load` returns. */
bool flow_control_can_never_admit(struct send *send,
				  struct load (*load)(const void *context,
						      const struct queue *queue),
				  const void *context);

/* Moves a parked send to another session, keeping its place in line, and answers its request. */
void flow_control_change_session(struct send *send, struct session *session);

/*
 * Call when the broker stops serving. Enqueues the parked sends that want no confirm, regardless of
 * pauses and limits, since their clients believe them sent.
 */
void flow_control_flush_unconfirmed(struct broker *broker);

/* Each refuses all parked sends of its argument. A transaction may have ended on return. */
void flow_control_refuse_destination(struct destination *destination, const struct status *reason);
void flow_control_refuse_session(struct session *session, const struct status *reason);
void flow_control_refuse_transaction(struct transaction *transaction, const struct status *reason);

/* Confirms and drops the parked sends of a transaction that is rolling back. */
void flow_control_withdraw(struct transaction *transaction);
