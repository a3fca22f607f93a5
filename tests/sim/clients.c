/*
 * The simulated clients: they connect, send, and end transactions.
 * Each action tells the model what was requested.
 */
#include "broker/api/xa.h"
#include "sim/messages.h"
#include "sim/world.h"

int client_index(const struct client *client)
{
	return (int)(client - client->world->clients);
}

static void on_delivery(void *context, const struct envelope *envelope, struct delivery_info info)
{
	struct client *client = context;
	struct world *world = client->world;
	unsigned number = envelope->entry->body_bytes;

	if (world->discarding)
		return;
	sim_trace("client %d gets %u", client_index(client), number);
	send_check_body(envelope->message, number);
	world_check(world);
	model_deliver(&world->model, info.tag, client_index(client), world->durable.turn);
	expect(entry_is_redelivered(envelope->entry) || !id_set_has(&world->delivered, info.tag) ||
		       model_find(&world->model, info.tag)->was_dead_lettered,
	       "message %u comes again without its flag", number);
	/* A broker whose disk has failed would have exited, so its deliveries reach no client. */
	if (!world->disk_failed)
		id_set_add(&world->delivered, info.tag);
}

static void on_unexpected(void *context, const struct status *reason)
{
	(void)context;
	sim_fail("a client is told: %s", reason->detail);
}

static void on_cancelled(void *context, const struct status *reason)
{
	struct client *client = context;

	expect(client->world->is_deleting, "a consumer is cancelled: %s", reason->detail);
	model_unsubscribe(&client->world->model, client_index(client));
	client->consumer = NULL;
}

static void on_resumed(void *context)
{
	(void)context;
}

static void note_end(struct client *client)
{
	struct model *model = &client->world->model;

	model_unsubscribe(model, client_index(client));
	if (client->tx && model->transactions[client->tx].stage == TX_OPEN)
		model_roll_back(model, client->tx);
}

static void on_terminated(void *context, const struct status *reason)
{
	struct client *client = context;

	sim_trace("client %d is expelled: %s", client_index(client), reason->detail);
	client->terminated = true;
	note_end(client);
}

void client_connect(struct client *client)
{
	static const struct session_events events = {.deliver = on_delivery,
						     .cancelled = on_cancelled,
						     .refused = on_unexpected,
						     .resumed = on_resumed,
						     .terminated = on_terminated};
	struct session_spec spec = {"sim",
				    .peer = client_address(client_index(client)),
				    .principal = client->world->principal,
				    .client_id = client_address(client_index(client)),
				    .events = &events,
				    .context = client};
	struct status status;

	client->session = session_open(client->world->broker, &spec, &status);
	expect(client->session, "%s", status.detail);
}

void client_leave(struct client *client, enum ending ending)
{
	sim_trace("client %d leaves", client_index(client));
	session_end(client->session, ending);
	session_free(client->session);
	note_end(client);
	*client = (struct client){.world = client->world};
}

struct request *client_unchecked_request(struct client *client)
{
	return world_request(client->world,
			     (struct tracked_request){.kind = REQUEST_UNCHECKED, .client = client});
}

static struct xid xid_of(int tx)
{
	return (struct xid){tx, SLICE("global"), SLICE("branch")};
}

struct transaction *client_transaction(const struct client *client)
{
	struct status status;

	if (!client->tx || client->transaction)
		return client->transaction;

	struct transaction *transaction =
		xa_transaction(client->session, xid_of(client->tx), &status);

	expect(transaction, "%s", status.detail);
	return transaction;
}

static struct send_model roll_send(const struct client *client)
{
	struct world *world = client->world;
	struct send_model send = {
		.stage = SEND_OFFERED, .sender = client_index(client), .tx = client->tx};

	for (unsigned count = world_roll(world, 4) ? 1 : 2 + world_roll(world, 2); count--;)
		send.destinations |= place_bit(world_pick(world));
	/* Favour the lists that can reach one queue or subscription twice. */
	if (place_is_in(TOPIC_X, send.destinations) && !world_roll(world, 3))
		send.destinations |= place_bit(world_roll(world, 2) ? TOPIC_Y : QUEUE_B);
	send_roll_headers(&send, &world->dice, world->now_ms);
	return send;
}

void client_send(struct client *client)
{
	struct world *world = client->world;
	struct buffer name = {0};

	if (world->last_number == MAX_MESSAGES || !session_may_send(client->session))
		return;

	unsigned number = ++world->last_number;
	struct send_model send = world->model.sends[number] = roll_send(client);
	struct send_spec spec = {.address = place_address(send.destinations, &name),
				 .message = send_create_message(&send, number, world->now_ms),
				 .transaction = client_transaction(client)};

	sim_trace("client %d sends %u to %.*s in %d, priority %u, group %u%s%s",
		  client_index(client), number, SLICE_ARGS(spec.address.name), client->tx,
		  send.priority, send.group, send.ends_group ? ", its last" : "",
		  send.persistent ? "" : ", not persistent");
	session_send(client->session, &spec,
		     world_request(world, (struct tracked_request){.kind = REQUEST_SEND,
								   .number = number,
								   .client = client}));
	message_release(spec.message);
	buffer_free(&name);
}

void client_begin(struct client *client)
{
	struct world *world = client->world;

	if (world->last_tx == MAX_TRANSACTIONS)
		return;
	client->tx = ++world->last_tx;
	world->model.transactions[client->tx].stage = TX_OPEN;
	client->transaction = world_roll(world, 2) ? session_begin(client->session,
								   client_unchecked_request(client))
						   : NULL;
	sim_trace("client %d begins %d%s", client_index(client), client->tx,
		  client->transaction ? "" : ", XA");
	if (!client->transaction)
		xa_start(client->session, xid_of(client->tx), client_unchecked_request(client));
}

static bool has_waiting_send(const struct client *client)
{
	array_each(asked, &client->world->requests)
		if ((*asked)->kind == REQUEST_SEND && (*asked)->client == client)
			return true;
	return false;
}

static void prepare(struct client *client)
{
	struct world *world = client->world;
	struct tracked_request asked = {
		.kind = REQUEST_PREPARE, .number = (unsigned)client->tx, .client = client};
	static bool read_only;

	sim_trace("client %d prepares %d", client_index(client), client->tx);
	xa_prepare(client->session, xid_of(client->tx), &read_only, world_request(world, asked));
	if (read_only)
		model_set_stage(&world->model, client->tx, TX_COMMITTED);
	else
		model_prepare(&world->model, client->tx);
	client->tx = 0;
}

void client_end_transaction(struct client *client)
{
	struct world *world = client->world;
	struct tracked_request commit = {
		.kind = REQUEST_COMMIT, .number = (unsigned)client->tx, .client = client};
	unsigned choice = world_roll(world, 4);

	if (!client->transaction && choice > 1 && !has_waiting_send(client)) {
		prepare(client);
		return;
	}
	sim_trace("client %d %s %d", client_index(client), choice ? "commits" : "rolls back",
		  client->tx);
	if (choice) {
		world->model.transactions[client->tx].stage = TX_COMMITTING;
		client->committing = true;
		if (client->transaction)
			session_commit(client->session, client->transaction,
				       world_request(world, commit));
		else
			xa_commit(client->session, xid_of(client->tx), true,
				  world_request(world, commit));
	} else {
		if (client->transaction)
			session_rollback(client->session, client->transaction,
					 client_unchecked_request(client));
		else
			xa_rollback(client->session, xid_of(client->tx),
				    client_unchecked_request(client));
		model_roll_back(&world->model, client->tx);
		client->tx = 0;
	}
	client->transaction = NULL;
}

void client_decide_branch(struct client *client)
{
	struct world *world = client->world;
	int tx = 1;

	while (tx <= MAX_TRANSACTIONS && world->model.transactions[tx].stage != TX_PREPARED)
		tx++;
	if (tx > MAX_TRANSACTIONS)
		return;
	sim_trace("client %d decides %d", client_index(client), tx);
	if (world_roll(world, 3)) {
		model_set_stage(&world->model, tx, TX_COMMITTED);
		xa_commit(client->session, xid_of(tx), false,
			  world_request(world, (struct tracked_request){.kind = REQUEST_COMMIT,
									.number = (unsigned)tx,
									.client = client}));
	} else {
		model_roll_back(&world->model, tx);
		xa_rollback(client->session, xid_of(tx), client_unchecked_request(client));
	}
}
