/*
 * The situations that the simulation of one broker must meet; see coverage.h.
 */
#pragma once

#include "sim/stored/situations.h"

#define SITUATIONS(X)                                                                 \
	X(LIST_SENT, "sends to a list")                                               \
	X(LIST_REFUSED, "refused sends to a list")                                    \
	X(OWN_COPY_EVICTED, "sends that evicted their own first copy")                \
	X(VIRTUAL_COPY, "copies from a virtual topic")                                \
	X(FORWARDED_COPY, "copies by forward_to")                                     \
	X(WILDCARD_COPY, "copies for a wildcard subscription")                        \
	X(PLAIN_DELIVERY, "deliveries from a subscription that is not durable")       \
	X(LIST_DELIVERY, "deliveries to a consumer of a list")                        \
	X(WILDCARD_DELIVERY, "deliveries to a consumer of queues by wildcard")        \
	X(PAUSED_TOPIC_PASSED, "deliveries that passed a paused topic's message")     \
	X(IDLE_DROP, "destinations dropped for being idle")                           \
	X(FED_QUEUE_KEPT, "idle queues kept because a topic feeds them")              \
	X(GROUP_KEPT, "deliveries to a group's owner")                                \
	X(GROUP_PASSED, "deliveries that passed a blocked group")                     \
	X(GROUP_ENDED, "groups ended by a negative sequence number")                  \
	X(ORDERED_REFUSAL, "second consumers that an ordered queue refused")          \
	X(ORDERED_FIRST, "redeliveries that an ordered queue put before others")      \
	X(ORDERED_FIRST_AFTER_RESTART, "such redeliveries after a restart")           \
	X(DEAD_LETTER_SPARED, "evictions that spared a dead letter")                  \
	X(PURGED_PERMANENTLY, "permanent purges")                                     \
	X(QUEUE_DELETED, "queues deleted with messages")                              \
	X(SUBSCRIPTION_DELETED, "subscriptions deleted with messages")                \
	X(DELETED_IN_FLIGHT, "messages deleted while they were with a consumer")      \
	X(MADE_AGAIN, "queues and subscriptions that a restore made again")           \
	X(RESTORED_TO_NEW_QUEUE, "messages restored to a queue that was made again")  \
	X(RESTORED_NON_PERSISTENT, "non-persistent messages restored")                \
	X(MARK_USED, "restores and replays with the mark of a dry run")               \
	X(ARCHIVE_JOB_CANCELLED, "restores and replays cancelled midway")             \
	X(ARCHIVE_JOB_RESUMED, "restores and replays resumed midway after a restart") \
	X(GAVE_WAY_FOR_DISK, "runs in which something gave way for the disk")

enum situation {
	LAST_STORE_SITUATION = STORE_SITUATION_COUNT - 1,
	SITUATIONS(SITUATION_CONSTANT)
};
