/* What applications do. Each act tells the model what it has asked for. */
#include "broker/xa.h"
#include "sim/world.h"

static int index_of(const struct client *client)
{
	return (int)(client - client->world->clients);
}

static void fill_body(char *body, unsigned number)
{
	for (unsigned i = 0; i < number; i++)
		body[i] = (char)(number * 31 + i);
}

static void on_delivery(void *context, const struct envelope *envelope, struct handover handover)
{
	struct client *client = context;
	struct world *world = client->world;
	struct slice body = envelope->message->body;
	unsigned number = envelope->entry->body_bytes;
	char expected[MOST_MESSAGES];

	sim_trace("client %d gets %u", index_of(client), number);
	fill_body(expected, MIN(number, MOST_MESSAGES));
	expect(body.length <= MOST_MESSAGES && slice_equal(body, (struct slice){expected, number}),
	       "message %u has the wrong body", number);
	expect(entry_is_redelivered(envelope->entry) ||
		       !id_set_has(&world->delivered, handover.tag) || envelope->entry->trail,
	       "message %u comes again without its flag", number);
	/* What a broker does while it is being discarded never happened. */
	if (!world->disk_failed)
		id_set_add(&world->delivered, handover.tag);
	array_push(&world->handings, (struct handing){number, handover.tag, index_of(client),
						      client->wants_only_odd, world->durable.turn});
}

static void on_surprise(void *context, const struct status *reason)
{
	(void)context;
	sim_fail("a client is told: %s", reason->detail);
}

static void on_resumed(void *context)
{
	(void)context;
}

static void on_expelled(void *client, const struct status *reason)
{
	sim_trace("client %d is expelled: %s", index_of(client), reason->detail);
	((struct client *)client)->expelled = true;
}

void client_connect(struct client *client)
{
	static const struct session_events events = {.deliver = on_delivery,
						     .cancelled = on_surprise,
						     .refused = on_surprise,
						     .resumed = on_resumed,
						     .expelled = on_expelled};
	struct session_spec spec = {"sim", .principal = client->world->principal, .events = &events,
				    .context = client};
	struct status status;

	client->session = session_open(client->world->broker, &spec, &status);
	expect(client->session, "%s", status.detail);
}

static void let_go(struct client *client)
{
	each_item(item, &client->world->model)
		if (item->holder == index_of(client))
			item->holder = NOBODY;
	array_each(handing, &client->world->handings)
		if (handing->consumer == index_of(client))
			handing->consumer = NOBODY;
	client->consumer = NULL;
}

void client_leave(struct client *client, enum ending ending)
{
	struct world *world = client->world;
	const struct unit *unit = &world->model.units[client->unit];

	sim_trace("client %d leaves", index_of(client));
	session_end(client->session, ending);
	session_free(client->session);
	let_go(client);
	if (client->unit && unit->stage == UNIT_OPEN)
		model_roll_back(&world->model, client->unit);
	*client = (struct client){.world = world};
}

static struct request *whatever(struct client *client)
{
	return world_wish(client->world, (struct wish){.kind = TO_WHATEVER, .client = client});
}

void client_subscribe(struct client *client, enum sim_place which, bool only_odd)
{
	struct place place = world_place(which);
	struct consumer_spec spec = {
		.address = {place.type, .name = place.name},
		.selector = only_odd && !place.subscription.length ? SLICE("JMSType = 'odd'")
								   : SLICE(""),
		.subscription_id = place.subscription,
		.ack_mode = ACK_INDIVIDUAL,
		.prefetch = 1 + world_roll(client->world, 5),
		.redelivery_delay_ms = -1,
		.context = client,
	};

	sim_trace("client %d subscribes to %d%s", index_of(client), which,
		  spec.selector.length ? ", odd" : "");
	client->wants_only_odd = spec.selector.length;
	client->consumer = session_subscribe(client->session, &spec, whatever(client));
}

void client_unsubscribe(struct client *client)
{
	sim_trace("client %d unsubscribes", index_of(client));
	session_unsubscribe(client->session, client->consumer, whatever(client));
	let_go(client);
}

static struct xid xid_of(int unit)
{
	return (struct xid){unit, SLICE("global"), SLICE("branch")};
}

static struct transaction *transaction_of(const struct client *client)
{
	struct status status;

	if (!client->unit || client->transaction)
		return client->transaction;

	struct transaction *transaction =
		xa_transaction(client->session, xid_of(client->unit), &status);

	expect(transaction, "%s", status.detail);
	return transaction;
}

void client_send(struct client *client)
{
	struct world *world = client->world;
	char body[MOST_MESSAGES];
	struct status status;

	if (world->last_number == MOST_MESSAGES || !session_may_send(client->session))
		return;

	unsigned number = ++world->last_number;
	struct item item = {
		.place = world_roll(world, TOPIC + 1),
		.priority = 4 * world_roll(world, 3),
		.persistent = world_roll(world, 4),
		.due_ms = world_roll(world, 8) ? 0 : world->now_ms + world_roll(world, 300),
		.expires_ms = world_roll(world, 8) ? 0 : world->now_ms + 1 + world_roll(world, 600),
		.sender = index_of(client),
		.sent_in = client->unit,
	};
	struct place place = world_place(item.place);
	struct headers headers = {(uint8_t)item.priority, item.persistent,
				  .expires_ms = item.expires_ms, .deliver_at_ms = item.due_ms,
				  .type = number % 2 ? SLICE("odd") : SLICE("even")};

	fill_body(body, number);

	struct message *message =
		message_create(&headers, (struct slice){body, number}, world->now_ms, &status);
	struct wish wish = {.kind = TO_SEND,
			    .number = number,
			    .client = client,
			    .item = client->unit ? NULL : world->model.items[number]};

	expect(message, "%s", status.detail);
	sim_trace("client %d sends %u to %d in %d, priority %u%s", index_of(client), number,
		  item.place, client->unit, item.priority,
		  item.persistent ? "" : ", not persistent");
	model_offer(&world->model, number, item);
	session_send(client->session,
		     &(struct send_spec){{place.type, .name = place.name},
					 message,
					 .transaction = transaction_of(client)},
		     world_wish(world, wish));
	message_release(message);
}

void client_settle(struct client *client, bool fails)
{
	struct world *world = client->world;
	struct item *chosen = NULL;
	unsigned held = 0;

	each_item(item, &world->model)
		if (item->stage == ITEM_PRESENT && item->holder == index_of(client) &&
		    !world_roll(world, ++held))
			chosen = item;
	if (!chosen || client->concluding)
		return;

	bool is_final = !fails && !client->unit;
	struct wish wish = {.kind = TO_ACKNOWLEDGE,
			    .number = model_number_of(&world->model, chosen),
			    .client = client,
			    .item = is_final && chosen->persistent ? chosen : NULL};

	sim_trace("client %d %s %u in %d", index_of(client), fails ? "fails" : "acknowledges",
		  wish.number, fails ? 0 : client->unit);
	chosen->holder = NOBODY;
	chosen->acked = is_final;
	chosen->acked_in = fails ? 0 : client->unit;
	session_settle(client->session,
		       (struct settlement){chosen->id, fails ? VERDICT_FAILED : VERDICT_DONE,
					   "It failed.",
					   .transaction = fails ? NULL : transaction_of(client)},
		       world_wish(world, wish));
}

void client_begin(struct client *client)
{
	struct world *world = client->world;

	if (world->last_unit == MOST_UNITS)
		return;
	client->unit = ++world->last_unit;
	world->model.units[client->unit].stage = UNIT_OPEN;
	client->transaction =
		world_roll(world, 2) ? session_begin(client->session, whatever(client)) : NULL;
	sim_trace("client %d begins %d%s", index_of(client), client->unit,
		  client->transaction ? "" : ", XA");
	if (!client->transaction)
		xa_start(client->session, xid_of(client->unit), whatever(client));
}

static bool has_waiting_send(const struct client *client)
{
	array_each(wish, &client->world->wishes)
		if ((*wish)->kind == TO_SEND && (*wish)->client == client)
			return true;
	return false;
}

static void prepare(struct client *client)
{
	struct world *world = client->world;
	struct wish wish = {.kind = TO_PREPARE, .number = (unsigned)client->unit, .client = client};
	static bool read_only;

	sim_trace("client %d prepares %d", index_of(client), client->unit);
	xa_prepare(client->session, xid_of(client->unit), &read_only, world_wish(world, wish));
	world->model.units[client->unit] =
		(struct unit){read_only ? UNIT_COMMITTED : UNIT_PREPARED, world->model.turn};
	client->unit = 0;
}

void client_conclude(struct client *client)
{
	struct world *world = client->world;
	struct wish commit = {
		.kind = TO_COMMIT, .number = (unsigned)client->unit, .client = client};
	unsigned choice = world_roll(world, 4);

	if (!client->transaction && choice > 1 && !has_waiting_send(client)) {
		prepare(client);
		return;
	}
	sim_trace("client %d %s %d", index_of(client), choice ? "commits" : "rolls back",
		  client->unit);
	if (choice) {
		world->model.units[client->unit].stage = UNIT_COMMITTING;
		client->concluding = true;
		if (client->transaction)
			session_commit(client->session, client->transaction,
				       world_wish(world, commit));
		else
			xa_commit(client->session, xid_of(client->unit), true,
				  world_wish(world, commit));
	} else {
		if (client->transaction)
			session_rollback(client->session, client->transaction, whatever(client));
		else
			xa_rollback(client->session, xid_of(client->unit), whatever(client));
		model_roll_back(&world->model, client->unit);
		client->unit = 0;
	}
	client->transaction = NULL;
}

void client_decide(struct client *client)
{
	struct world *world = client->world;
	int unit = 1;

	while (unit <= MOST_UNITS && world->model.units[unit].stage != UNIT_PREPARED)
		unit++;
	if (unit > MOST_UNITS)
		return;
	sim_trace("client %d decides %d", index_of(client), unit);
	if (world_roll(world, 3)) {
		world->model.units[unit] = (struct unit){UNIT_COMMITTED, world->model.turn};
		xa_commit(client->session, xid_of(unit), false,
			  world_wish(world, (struct wish){.kind = TO_COMMIT,
							  .number = (unsigned)unit,
							  .client = client}));
	} else {
		model_roll_back(&world->model, unit);
		xa_rollback(client->session, xid_of(unit), whatever(client));
	}
}
