/*
 * The situations that the model of the store must meet in either simulation; see sim/coverage.h.
 * They come first in each simulation's list.
 */
#pragma once

#include "sim/coverage.h"

#define STORE_SITUATIONS(X)                                                      \
	X(ROW_EXPLAINED, "changed rows that the trace explained")                \
	X(TRACE_PRUNED, "pages of the trace that were pruned")                   \
	X(FOUND_BY_MESSAGE_ID, "searches of the trace that found a message id")  \
	X(FOUND_BY_ENTRY_ID, "searches of the trace that found the broker's id") \
	X(FOUND_DEPARTURES, "searches of the trace that found departures")       \
	X(TRASHED, "messages that went to the trash")                            \
	X(RETAINED, "messages that were retained")                               \
	X(RESTORED_IN_PLACE, "messages restored to their old place")             \
	X(PRIORITY_RESTORED, "priorities restored")                              \
	X(REPLAYED_TO_SOURCE, "messages replayed to where they were")            \
	X(REPLAYED_TO_QUEUE, "messages replayed to another queue")               \
	X(REPLAYED_TO_SUBSCRIPTION, "messages replayed to one subscription")     \
	X(REPLAYED_TO_TOPIC, "messages replayed to a topic")                     \
	X(REPLAY_REORDERED, "messages replayed after one that left later")       \
	X(REPLAY_FILTERED, "replays whose filter left something out")            \
	X(REPLAY_LIMITED, "replays that reached their limit")                    \
	X(EMPTIED, "kept messages that an operator emptied")                     \
	X(AGED, "kept messages that reached their age")                          \
	X(OVER_BOUND, "kept messages that gave way to a bound on size")

enum store_situation {
	STORE_SITUATIONS(SITUATION_CONSTANT) STORE_SITUATION_COUNT
};
