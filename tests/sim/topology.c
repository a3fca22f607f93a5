#include "sim/topology.h"

static const char *const names[FIRST_PLAIN] = {
	[QUEUE_A] = "q.a",
	[QUEUE_B] = "q.b",
	[QUEUE_C] = "c",
	[DEAD] = "DLQ",
	[QUEUE_AUTO] = "q.auto",
	[QUEUE_FORWARD] = "forward",
	[QUEUE_VIRTUAL] = "Consumer.app.VirtualTopic.v",
	[TOPIC_X] = "t.x",
	[TOPIC_Y] = "t.y",
	[TOPIC_VIRTUAL] = "VirtualTopic.v",
	[TOPIC_WILDCARD] = "t.>",
	[TAKES_ALL] = "all",
	[TAKES_ODD] = "odd",
	[TAKES_WILDCARD] = "wildcard",
};

enum sim_place place_destination(enum sim_place place)
{
	if (place >= FIRST_PLAIN)
		return QUEUE_COUNT + (place - FIRST_PLAIN) % TOPIC_COUNT;
	if (place == TAKES_WILDCARD)
		return TOPIC_WILDCARD;
	return place < DESTINATION_COUNT ? place : TOPIC_X;
}

struct queue_ref place_named(enum sim_place place)
{
	bool is_durable_subscription = place >= DESTINATION_COUNT && place < FIRST_PLAIN;

	return (struct queue_ref){
		.type = place < QUEUE_COUNT ? DESTINATION_QUEUE : DESTINATION_TOPIC,
		.name = slice_of(names[place_destination(place)]),
		.subscription = slice_of(is_durable_subscription ? names[place] : ""),
	};
}

enum sim_place place_find(struct queue_ref named)
{
	for (enum sim_place place = 0; place < FIRST_PLAIN; place++)
		if (slice_is(named.subscription.length ? named.subscription : named.name,
			     names[place]))
			return place;
	return NOWHERE;
}

const char *place_label(enum sim_place place)
{
	if (place == NOWHERE)
		return "no queue";
	return place < FIRST_PLAIN ? names[place] : "a plain subscription";
}

/* The queues of a list come first, so only a topic has to name its type. */
struct address place_address(place_set destinations, struct buffer *text)
{
	bool has_queue = destinations & (place_bit(QUEUE_COUNT) - 1);

	for (enum sim_place place = 0; place < DESTINATION_COUNT; place++)
		if (place_is_in(place, destinations))
			buffer_printf(text, "%s%s%s", text->length ? "," : "",
				      has_queue && place_is_topic(place) ? "topic://" : "",
				      names[place]);
	return (struct address){.type = has_queue ? DESTINATION_QUEUE : DESTINATION_TOPIC,
				.name = buffer_slice(text)};
}
