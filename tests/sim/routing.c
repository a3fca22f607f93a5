/* Where the rules send a message: lists, subscriptions, wildcards, virtual topics, `forward_to`. */
#include "sim/fail.h"
#include "sim/model.h"

static void add(struct copies *copies, enum sim_place place, enum sim_place via)
{
	expect(copies->count < COUNT_OF(copies->items), "a send has too many copies");
	copies->items[copies->count++] = (struct copy){.place = place, .via = via};
}

static void add_durable(struct copies *copies, const struct model *model, enum sim_place place,
			enum sim_place via)
{
	if (!place_is_in(place, model->deleted))
		add(copies, place, via);
}

/* A non-durable subscription that ended in this step may have got a copy before it ended. */
static void add_plain(struct copies *copies, const struct model *model, enum sim_place topic,
		      enum sim_place via, bool odd)
{
	for (int client = 0; client < CLIENT_COUNT; client++) {
		const struct consumer_model *consumer = &model->consumers[client];
		enum sim_place place = place_of_plain(client, topic);

		if (place_is_in(place, model->closing) ||
		    (place_is_in(place, consumer->places) && (odd || !consumer->only_odd)))
			add(copies, place, via);
	}
}

static void add_publication(struct copies *copies, const struct model *model, enum sim_place topic,
			    bool odd)
{
	add_plain(copies, model, topic, NOWHERE, odd);
	if (topic == TOPIC_X)
		add_durable(copies, model, TAKES_ALL, NOWHERE);
	if (topic == TOPIC_X && odd)
		add_durable(copies, model, TAKES_ODD, NOWHERE);
	if (topic == TOPIC_X || topic == TOPIC_Y) {
		add_durable(copies, model, TAKES_WILDCARD, topic);
		add_plain(copies, model, TOPIC_WILDCARD, topic, odd);
	}
	for (enum sim_place queue = 0; queue < QUEUE_COUNT; queue++) {
		enum forwarding forwards = model->destinations[topic].forwards[queue];
		bool follows = topic == TOPIC_VIRTUAL && queue == QUEUE_VIRTUAL &&
			       model->destinations[queue].id;
		bool is_forwarded = forwards == FORWARDS_ALL || (forwards == FORWARDS_ODD && odd);

		if (follows || is_forwarded)
			add(copies, queue, NOWHERE);
		copies->by_virtual_topic += follows;
		copies->by_forwarding += is_forwarded;
	}
}

void model_route_to(const struct model *model, place_set destinations, unsigned number,
		    struct copies *copies)
{
	copies->count = copies->by_virtual_topic = copies->by_forwarding = 0;
	for (enum sim_place place = 0; place < DESTINATION_COUNT; place++) {
		if (!place_is_in(place, destinations))
			continue;
		if (place_is_topic(place))
			add_publication(copies, model, place, number % 2);
		else
			add(copies, place, NOWHERE);
	}
}

void model_route(const struct model *model, unsigned number, struct copies *copies)
{
	model_route_to(model, model->sends[number].destinations, number, copies);
}

bool sends_are_ordered(const struct model *model, unsigned first, unsigned second)
{
	const struct send_model *a = &model->sends[first];
	const struct send_model *b = &model->sends[second];

	return first < second && a->sender == b->sender && a->tx == b->tx &&
	       a->destinations & b->destinations;
}
