/*
 * The situations that the simulation of one broker must meet; see coverage.h.
 */
#pragma once

#include "sim/coverage.h"

#define SITUATIONS(X)                                                             \
	X(LIST_SENT, "sends to a list")                                           \
	X(LIST_REFUSED, "refused sends to a list")                                \
	X(OWN_COPY_EVICTED, "sends that evicted their own first copy")            \
	X(VIRTUAL_COPY, "copies from a virtual topic")                            \
	X(FORWARDED_COPY, "copies by forward_to")                                 \
	X(WILDCARD_COPY, "copies for a wildcard subscription")                    \
	X(PLAIN_DELIVERY, "deliveries from a subscription that is not durable")   \
	X(LIST_DELIVERY, "deliveries to a consumer of a list")                    \
	X(WILDCARD_DELIVERY, "deliveries to a consumer of queues by wildcard")    \
	X(PAUSED_TOPIC_PASSED, "deliveries that passed a paused topic's message") \
	X(IDLE_DROP, "destinations dropped for being idle")                       \
	X(FED_QUEUE_KEPT, "idle queues kept because a topic feeds them")          \
	X(GROUP_KEPT, "deliveries to a group's owner")                            \
	X(GROUP_PASSED, "deliveries that passed a blocked group")                 \
	X(GROUP_ENDED, "groups ended by a negative sequence number")              \
	X(ORDERED_REFUSAL, "second consumers that an ordered queue refused")      \
	X(ORDERED_FIRST, "redeliveries that an ordered queue put before others")  \
	X(ORDERED_FIRST_AFTER_RESTART, "such redeliveries after a restart")       \
	X(DEAD_LETTER_SPARED, "evictions that spared a dead letter")

enum situation {
	SITUATIONS(SITUATION_CONSTANT)
};
