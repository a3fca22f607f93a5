/*
 * Finds acknowledgements of a range from a client that has reordered its prefetch buffer.
 * Loop thread.
 *
 * A JMS client names only the first and the last message that it consumed, and their count. With
 * messagePrioritySupported or nonBlockingRedelivery, those between the two may be other messages.
 */
#pragma once

#include "broker/session/consumer.h"

/*
 * Whether a client may have left one of the `count` deliveries from `first` on unconsumed, and
 * consumed another instead. Never true of a client that consumes in order of delivery.
 */
bool ack_order_is_ambiguous(const struct delivery *first, uint64_t count,
			    const struct range_settlement *settlement);
