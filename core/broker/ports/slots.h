/*
 * Slots: the partitions into which a cluster divides its destinations. Any thread.
 *
 * A destination's name hashes to a slot, and each slot has one owner. The main slot holds all
 * topics and the queues under `Consumer.`, since one send reaches many of them, and also the
 * schedules, the retained messages and whatever belongs to no destination. The topics that hold the
 * backlogs of lasting MQTT sessions take no sends, and are spread like queues.
 */
#pragma once

#include "message/name.h"

/* Stored data depends on all three. */
enum {
	SLOT_COUNT = 64,
	MAIN_SLOT = 0,
	MAX_NODES = 32, /* each id that a node issues, modulo this, is its node index */
};

/* A bit for each slot. */
typedef uint64_t slot_set;

#define ALL_SLOTS UINT64_MAX

static inline slot_set slot_bit(unsigned slot)
{
	return UINT64_C(1) << slot;
}

static inline unsigned slots_count(slot_set slots)
{
	return (unsigned)__builtin_popcountll(slots);
}

unsigned slot_of(enum destination_type type, struct slice name);

/* The lowest id above `last` that the node with that index may issue. */
static inline uint64_t node_next_id(unsigned node_index, uint64_t last)
{
	return last + 1 + (node_index + MAX_NODES - (last + 1) % MAX_NODES) % MAX_NODES;
}
