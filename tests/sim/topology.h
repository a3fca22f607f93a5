/*
 * The fixed destinations and subscriptions of a simulation, and their names.
 */
#pragma once

#include "base/buffer.h"
#include "message/name.h"

enum {
	CLIENT_COUNT = 4
};

/* A place is a destination or a subscription. Entries wait in every place but a topic. */
enum sim_place {
	QUEUE_A, /* the operator configures the first four queues */
	QUEUE_B,
	QUEUE_C,
	DEAD,
	QUEUE_AUTO, /* the other three are created on first use */
	QUEUE_FORWARD,
	QUEUE_VIRTUAL, /* of a consumer of TOPIC_VIRTUAL */
	QUEUE_COUNT,

	TOPIC_X = QUEUE_COUNT,
	TOPIC_Y, /* created on first use */
	TOPIC_VIRTUAL,
	TOPIC_WILDCARD, /* the pattern that matches TOPIC_X and TOPIC_Y */
	DESTINATION_COUNT,
	TOPIC_COUNT = DESTINATION_COUNT - QUEUE_COUNT,

	TAKES_ALL = DESTINATION_COUNT, /* two durable subscriptions of TOPIC_X */
	TAKES_ODD,
	TAKES_WILDCARD, /* a durable subscription of TOPIC_WILDCARD */

	FIRST_PLAIN, /* then a plain (non-durable) subscription for each client and topic */
	PLACE_COUNT = FIRST_PLAIN + CLIENT_COUNT * TOPIC_COUNT,
	NOWHERE = PLACE_COUNT,
};

/* A bit for each place. */
typedef uint32_t place_set;

_Static_assert(NOWHERE < 32, "a place_set has a bit for each place");

static inline place_set place_bit(enum sim_place place)
{
	return UINT32_C(1) << place;
}

static inline bool place_is_in(enum sim_place place, place_set set)
{
	return set & place_bit(place);
}

static inline bool place_set_is_list(place_set set)
{
	return set & (set - 1);
}

static inline bool place_is_topic(enum sim_place place)
{
	return place >= QUEUE_COUNT && place < DESTINATION_COUNT;
}

static inline enum sim_place place_of_plain(int client, enum sim_place topic)
{
	return FIRST_PLAIN + (unsigned)client * TOPIC_COUNT + (topic - QUEUE_COUNT);
}

/* A subscription's topic, or else the place itself. */
enum sim_place place_destination(enum sim_place place);

/* The broker's name for a place. For a plain subscription it gives only the topic. */
struct queue_ref place_named(enum sim_place place);

/* NOWHERE for a plain subscription. */
enum sim_place place_find(struct queue_ref named);

/* A name for traces and failures. */
const char *place_label(enum sim_place place);

/* The address of one destination, or of a list of them. It borrows from `text`. */
struct address place_address(place_set destinations, struct buffer *text);
