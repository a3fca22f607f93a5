/* The simulated clients as consumers. Each action tells the model what was requested. */
#include "broker/session/consumer.h"

#include <stdio.h>

#include "broker/queue/queue_cursor.h"
#include "sim/messages.h"
#include "sim/situations.h"
#include "sim/world.h"

enum {
	FREE_RELEASES = 3 /* releases of one message before a release may count as a failure */
};

/* The broker chooses the id of a non-durable subscription, and observe.c needs that id. */
static void note_plain_subscriptions(const struct client *client)
{
	struct world *world = client->world;

	list_each(cursor, &client->consumer->cursors, struct queue_cursor, in_consumer) {
		const struct queue *queue =
			registry_queue(world->broker->registry, cursor->queue_id);

		if (queue->durable)
			continue;
		enum sim_place topic =
			place_find((struct queue_ref){.name = queue->destination->name});
		enum sim_place place = place_of_plain(client_index(client), topic);

		world->plain[place].queue_id = queue->id;
		snprintf(world->plain[place].subscription_id,
			 sizeof(world->plain[place].subscription_id), "%s", queue->subscription.id);
	}
}

/* The ordered queues that already have their one consumer. */
static place_set occupied(const struct model *model)
{
	place_set ordered = 0;

	for (enum sim_place place = 0; place < QUEUE_COUNT; place++)
		ordered |= model->destinations[place].ordered ? place_bit(place) : 0;
	return ordered & model_consumed(model);
}

/* An occupied ordered queue is skipped by a wildcard consumer, and refuses one that names it. */
static void subscribe(struct client *client, struct consumer_spec spec,
		      struct consumer_model wanted)
{
	struct world *world = client->world;
	bool is_refused = wanted.destinations & occupied(&world->model);

	spec.selector = wanted.only_odd ? SLICE(ODD_SELECTOR) : SLICE("");
	spec.ack_mode = ACK_INDIVIDUAL;
	spec.prefetch = wanted.prefetch;
	spec.redelivery_delay_ms = -1;
	spec.context = client;
	sim_trace("client %d subscribes to %.*s %.*s, prefetch %u%s", client_index(client),
		  SLICE_ARGS(spec.address.name), SLICE_ARGS(spec.subscription_id), wanted.prefetch,
		  wanted.only_odd ? ", odd" : "");
	client->consumer =
		session_subscribe(client->session, &spec, client_unchecked_request(client));
	expect(!client->consumer == is_refused, "client %d was wrongly %s", client_index(client),
	       is_refused ? "admitted to an ordered queue" : "refused");
	coverage_count(SITUATION_ORDERED_REFUSAL, is_refused);
	if (is_refused)
		return;
	wanted.serial = ++world->last_serial;
	wanted.places &= ~occupied(&world->model);
	world->model.consumers[client_index(client)] = wanted;
	note_plain_subscriptions(client);
}

static void subscribe_to_place(struct client *client, enum sim_place place,
			       struct consumer_model wanted)
{
	struct queue_ref named = place_named(place);

	if (place_is_in(place, client->world->model.deleted))
		return;
	wanted.destinations = place_bit(place_destination(place));
	wanted.places = place_bit(place);
	subscribe(client,
		  (struct consumer_spec){.address = {.type = named.type, .name = named.name},
					 .subscription_id = named.subscription},
		  wanted);
}

static void subscribe_by_wildcard(struct client *client, struct consumer_model wanted)
{
	bool takes_all = world_roll(client->world, 2);

	wanted.places = takes_all ? place_bit(QUEUE_COUNT) - 1
				  : place_bit(QUEUE_A) | place_bit(QUEUE_B) | place_bit(QUEUE_AUTO);
	subscribe(
		client,
		(struct consumer_spec){.address = {.type = DESTINATION_QUEUE,
						   .name = takes_all ? SLICE(">") : SLICE("q.*")}},
		wanted);
}

/* Subscribes to a list. Each topic in it gives the consumer a non-durable subscription. */
static void subscribe_by_names(struct client *client, unsigned count, struct consumer_model wanted)
{
	struct world *world = client->world;
	struct buffer name = {0};

	while (count--) {
		enum sim_place place = world_pick(world);

		if (place_is_topic(place) && !world_roll(world, 3))
			place = TOPIC_WILDCARD;
		wanted.destinations |= place_bit(place);
		wanted.places |= place_bit(place_is_topic(place)
						   ? place_of_plain(client_index(client), place)
						   : place);
	}
	subscribe(client,
		  (struct consumer_spec){.address = place_address(wanted.destinations, &name)},
		  wanted);
	buffer_free(&name);
}

void client_subscribe(struct client *client)
{
	struct world *world = client->world;
	struct consumer_model wanted = {.prefetch = world_roll(world, 6)};
	unsigned choice = world_roll(world, 16);
	enum sim_place place = world_pick(world);

	wanted.only_odd = !world_roll(world, 4);
	if (choice < 2)
		subscribe_by_wildcard(client, wanted);
	else if (choice < 7)
		subscribe_by_names(client, 1 + world_roll(world, 3), wanted);
	else if (choice == 7)
		subscribe_to_place(client, DEAD, wanted);
	else if (place == TOPIC_VIRTUAL)
		subscribe_to_place(client, QUEUE_VIRTUAL, wanted);
	else if (place_is_topic(place))
		subscribe_to_place(client, TAKES_ALL + world_roll(world, FIRST_PLAIN - TAKES_ALL),
				   wanted);
	else
		subscribe_to_place(client, place, wanted);
}

void client_subscribe_to(struct client *client, enum sim_place place)
{
	subscribe_to_place(client, place,
			   (struct consumer_model){.prefetch = 1 + world_roll(client->world, 5)});
}

void client_unsubscribe(struct client *client)
{
	sim_trace("client %d unsubscribes", client_index(client));
	session_unsubscribe(client->session, client->consumer, client_unchecked_request(client));
	model_unsubscribe(&client->world->model, client_index(client));
	client->consumer = NULL;
}

bool client_can_pull(const struct client *client)
{
	const struct consumer_model *consumer =
		&client->world->model.consumers[client_index(client)];

	return consumer->serial && !consumer->prefetch && !consumer->pulling;
}

void client_pull(struct client *client)
{
	sim_trace("client %d pulls", client_index(client));
	client->world->model.consumers[client_index(client)].pulling = true;
	consumer_pull(client->consumer, NEVER_MS);
}

void client_settle(struct client *client, enum outcome outcome)
{
	static const char *const verbs[] = {[OUTCOME_ACCEPTED] = "acknowledges",
					    [OUTCOME_FAILED] = "fails",
					    [OUTCOME_UNWANTED] = "returns",
					    [OUTCOME_RELEASED] = "releases unseen"};
	struct world *world = client->world;
	struct item *chosen = NULL;
	unsigned held = 0;

	array_each(item, &world->model.items)
		if (item->holder == client_index(client) && !world_roll(world, ++held))
			chosen = item;
	if (!chosen || client->committing)
		return;

	bool is_done = outcome == OUTCOME_ACCEPTED;
	struct tracked_request wanted = {
		.kind = REQUEST_ACKNOWLEDGE, .number = chosen->number, .client = client};

	sim_trace("client %d %s %u in %d", client_index(client), verbs[outcome], chosen->number,
		  is_done ? client->tx : 0);
	chosen->holder = NOBODY;
	chosen->acked = is_done && !client->tx;
	chosen->acked_in = is_done ? client->tx : 0;
	if (outcome == OUTCOME_FAILED)
		model_expect(&world->model, chosen, 1U << TRACE_FAILED)->client =
			client_index(client);
	if (outcome == OUTCOME_RELEASED) {
		id_set_remove(&world->delivered, chosen->id);
		chosen->attempts -= ++chosen->releases <= FREE_RELEASES;
	}
	if (chosen->acked && chosen->durable)
		wanted.stored_turn = world->model.turn;
	session_settle(
		client->session,
		(struct settlement){.entry_id = chosen->id,
				    .outcome = outcome,
				    .cause = FAILURE_CAUSE,
				    .transaction = is_done ? client_transaction(client) : NULL},
		world_request(world, wanted));
}
