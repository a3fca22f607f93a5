/* A connection's consumer: it subscribes, pulls, receives and settles. */
#include "sim/cluster/sim.h"
#include "sim/messages.h"

enum {
	FINAL_PREFETCH = 20
};

void connection_on_delivery(void *context, const struct envelope *envelope,
			    struct delivery_info info)
{
	struct connection *connection = context;
	struct sim *sim = connection->node->sim;
	enum sim_place place =
		connection->subscription != NOWHERE
			? connection->subscription
			: place_find((struct queue_ref){.name = envelope->destination.name});
	struct held_delivery delivery = {
		.tag = info.tag, .turn = sim->input_turn ? sim->input_turn : sim->history.turn};

	sim_trace("client %d on %s gets %u from %.*s%s", connection->client->number,
		  connection->node->name, envelope->entry->body_bytes,
		  SLICE_ARGS(envelope->destination.name),
		  entry_is_redelivered(envelope->entry) ? ", redelivered" : "");
	coverage_count(SITUATION_REMOTE_DELIVERY, sim->input_turn);
	delivery.copy = history_deliver(&sim->history, envelope, place, delivery.turn);
	/* An entry's id is its tag, so a settlement of an earlier delivery would count for this
	 * one. */
	for (size_t i = connection->held.count; i-- > 0;)
		if (connection->held.items[i].tag == delivery.tag)
			array_remove(&connection->held, i);
	array_push(&connection->held, delivery);
	connection->must_pull = !connection->has_prefetch;
}

static void forget_consumer(struct connection *connection)
{
	connection->consumer = NULL;
	connection->is_subscribed = connection->must_pull = false;
	connection->held.count = 0;
}

void connection_on_cancelled(void *context, const struct status *reason)
{
	struct connection *connection = context;

	sim_trace("client %d on %s loses its consumer: %s", connection->client->number,
		  connection->node->name, reason->detail);
	expect(reason->code == STATUS_TOO_MANY_CONSUMERS, "a consumer is cancelled: %s",
	       reason->detail);
	forget_consumer(connection);
}

static void check_subscription(struct client_request *request, const struct status *refusal)
{
	request->connection->is_subscribed = !refusal && request->connection->consumer;
}

static void name_place(struct consumer_spec *spec, enum sim_place place)
{
	struct queue_ref ref = place_named(place);

	if (place < QUEUE_COUNT) {
		spec->address = (struct address){.type = DESTINATION_QUEUE, .name = ref.name};
		return;
	}
	spec->address = (struct address){.type = DESTINATION_TOPIC, .name = ref.name};
	spec->durable_name = ref.subscription;
	spec->durable_is_global = spec->durable_is_shared = true;
	spec->selector = place == TAKES_ODD ? SLICE(ODD_SELECTOR) : SLICE("");
}

/* A queue, a durable subscription, a list of two queues, or a wildcard over queues. */
static void roll_address(struct sim *sim, struct consumer_spec *spec, struct buffer *name)
{
	enum sim_place first = sim_pick_queue(sim, true);
	enum sim_place second = sim_pick_queue(sim, false);
	unsigned choice = sim_roll(sim, 8);

	if (choice == 0)
		spec->address = (struct address){.type = DESTINATION_QUEUE, .name = SLICE("q.*")};
	else if (choice < 4 && first < QUEUE_COUNT)
		spec->address = place_address(place_bit(first) | place_bit(second), name);
	else
		name_place(spec, first);
}

void connection_subscribe(struct connection *connection, enum sim_place place)
{
	struct sim *sim = connection->node->sim;
	struct buffer name = {0};
	struct consumer_spec spec = {.ack_mode = sim_roll(sim, 2) ? ACK_INDIVIDUAL : ACK_RANGES,
				     .prefetch =
					     place == NOWHERE ? sim_roll(sim, 6) : FINAL_PREFETCH,
				     .redelivery_delay_ms = -1,
				     .context = connection};
	struct client_request *request = connection_request(
		connection,
		(struct client_request){.verb = "subscribe", .check = check_subscription});

	if (place == NOWHERE)
		roll_address(sim, &spec, &name);
	else
		name_place(&spec, place);
	sim_trace("client %d on %s subscribes to %.*s %.*s, prefetch %u%s",
		  connection->client->number, connection->node->name, SLICE_ARGS(spec.address.name),
		  SLICE_ARGS(spec.durable_name), spec.prefetch,
		  spec.ack_mode == ACK_RANGES ? ", by ranges" : "");
	connection->subscription =
		place_find((struct queue_ref){.subscription = spec.durable_name});
	connection->ack_mode = spec.ack_mode;
	connection->has_prefetch = spec.prefetch;
	connection->must_pull = !spec.prefetch;
	connection->consumer =
		connection->ops->subscribe(connection->session, &spec, &request->request);
	buffer_free(&name);
}

void connection_unsubscribe(struct connection *connection)
{
	struct client_request *request =
		connection_request(connection, (struct client_request){.verb = "unsubscribe"});

	sim_trace("client %d on %s unsubscribes", connection->client->number,
		  connection->node->name);
	connection->ops->unsubscribe(connection->session, connection->consumer, &request->request);
	forget_consumer(connection);
}

void connection_pull(struct connection *connection)
{
	sim_trace("client %d on %s pulls", connection->client->number, connection->node->name);
	connection->must_pull = false;
	connection->ops->pull(connection->consumer, NEVER_MS);
}

static void check_acknowledgement(struct client_request *request, const struct status *refusal)
{
	expect(!refusal, "the acknowledgement of message %u was refused: %s", request->number,
	       refusal->detail);
	history_acknowledgement_confirmed(request->delivery.copy, request->delivery.turn);
}

static void settle(const struct connection *connection, struct settlement settlement,
		   struct request *request)
{
	if (connection->ack_mode == ACK_RANGES)
		connection->ops->settle_range(
			connection->consumer,
			&(struct range_settlement){.first_tag = settlement.entry_id,
						   .last_tag = settlement.entry_id,
						   .count = 1,
						   .outcome = settlement.outcome,
						   .cause = settlement.cause,
						   .transaction = settlement.transaction},
			request);
	else
		connection->ops->settle(connection->session, settlement, request);
}

void connection_settle(struct connection *connection, enum outcome outcome)
{
	struct sim *sim = connection->node->sim;
	bool is_accepted = outcome == OUTCOME_ACCEPTED;
	int tx = is_accepted ? connection->tx : 0;
	struct settlement settlement = {.outcome = outcome,
					.cause = is_accepted ? NULL : FAILURE_CAUSE};

	if (!connection->held.count || !connection->is_subscribed ||
	    (tx && !connection_get_transaction(connection, &settlement.transaction)))
		return;

	size_t index = sim_roll(sim, (unsigned)connection->held.count);
	struct held_delivery delivery = connection->held.items[index];
	struct client_request request = {.verb = is_accepted ? "acknowledge" : "return",
					 .check = is_accepted && !tx ? check_acknowledgement : NULL,
					 .number = delivery.copy->number,
					 .delivery = delivery};

	sim_trace("client %d on %s %ss %u in %d", connection->client->number,
		  connection->node->name, request.verb, request.number, tx);
	array_remove(&connection->held, index);
	if (is_accepted)
		history_acknowledge(&sim->history, delivery.copy, delivery.turn,
				    connection->client->number, tx);
	settlement.entry_id = delivery.tag;
	settle(connection, settlement,
	       sim_roll(sim, 4) ? &connection_request(connection, request)->request : NULL);
}
