/*
 * Tells a consumer that gives back its prefetch from one that cannot process a message. Loop
 * thread.
 *
 * AMQP has one outcome for both, and Qpid JMS uses it when a listener throws. So a release is free,
 * unless the same consumer keeps releasing the same message and nothing else explains that.
 */
#pragma once

#include "broker/session/consumer.h"

/* The message returns as it was or, once it has been released too often, as a failure. Frees it. */
void release_loop_settle(struct broker *broker, struct delivery *delivery);

/* Call before any other settlement. `is_plain_ack` is false for a failure, or in a transaction. */
void release_loop_note_settlement(const struct delivery *delivery, bool is_plain_ack);

/* Clients release the prefetch of all their consumers when a transaction rolls back. */
void release_loop_note_rollback(struct session *session);
