/*
 * Detects a range acknowledgement from a client that has reordered its prefetch buffer. Loop
 * thread.
 *
 * A JMS client names only the first and the last message that it consumed, and a count. With
 * messagePrioritySupported or nonBlockingRedelivery, the messages that it consumed between those
 * two need not be the ones that were delivered between them.
 */
#pragma once

#include "broker/session/consumer.h"

/*
 * Whether the client may have left one of the `count` deliveries from `first` unconsumed, and
 * consumed another instead. Never true of a client that consumes in order of delivery.
 */
bool ack_order_is_ambiguous(const struct delivery *first, uint64_t count,
			    const struct range_settlement *settlement);
