/*
 * Detects a consumer that releases the same message in a loop. Loop thread.
 *
 * AMQP has one outcome, `released`, both for returning the prefetch and, in Qpid JMS, for a
 * listener that throws. So a release counts no failure, unless the same consumer keeps releasing
 * the same message and nothing else explains it.
 */
#pragma once

#include "broker/session/consumer.h"

/*
 * Settles and frees a released delivery. The message returns unchanged or, once it has been
 * released too often, with a failure counted.
 */
void release_loop_settle(struct broker *broker, struct delivery *delivery);

/*
 * Call before any settlement other than a release. `is_plain_ack` is false for a failure, and in a
 * transaction.
 */
void release_loop_note_settlement(const struct delivery *delivery, bool is_plain_ack);

/* Resets the counts, since on a rollback a client releases the prefetch of all its consumers. */
void release_loop_note_rollback(struct session *session);
