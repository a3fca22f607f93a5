/* A client's connection: its session, its requests, and its sends and resends. */
#include <stdio.h>

#include "sim/cluster/sim.h"
#include "sim/messages.h"

static void on_answer(struct request *base, const struct status *refusal)
{
	struct client_request *request = CONTAINER_OF(base, struct client_request, request);
	const struct connection *connection = request->connection;

	sim_trace("client %d on %s: %s %u: %s", connection->client->number, connection->node->name,
		  request->verb, request->number, refusal ? refusal->detail : "confirmed");
	link_remove(&request->link);
	if (request->check && !connection->is_terminated)
		request->check(request, refusal);
	free(request);
}

struct client_request *connection_request(struct connection *connection,
					  struct client_request template)
{
	struct client_request *request = NEW(struct client_request);

	*request = template;
	request->request.done = on_answer;
	request->connection = connection;
	request->asked_turn = connection->node->sim->history.turn;
	list_append(&connection->requests, &request->link);
	return request;
}

static void on_terminated(void *context, const struct status *reason)
{
	struct connection *connection = context;

	sim_trace("client %d on %s is told to go: %s", connection->client->number,
		  connection->node->name, reason->detail);
	coverage_count(SITUATION_TERMINATED, true);
	connection->is_terminated = true;
	connection->close_ms = 0;
}

static void on_refused(void *context, const struct status *reason)
{
	const struct connection *connection = context;

	sim_trace("client %d on %s is refused: %s", connection->client->number,
		  connection->node->name, reason->detail);
}

static void ignore_event(void *context)
{
	(void)context;
}

static void check_send(struct client_request *request, const struct status *refusal)
{
	struct history *history = &request->connection->node->sim->history;

	(refusal ? history_send_refused : history_send_confirmed)(history, request->number);
}

static void send_message(struct connection *connection, unsigned number,
			 struct transaction *transaction, bool wants_confirm)
{
	struct sim *sim = connection->node->sim;
	const struct send_model *send = &sim->history.model.sends[number];
	const char producer[] = {'p', (char)('0' + send->sender), '\0'};
	struct buffer name = {0};
	struct send_spec spec = {
		.address = place_address(send->destinations, &name),
		.message = send_create_message(send, number,
					       connection->ops->now_ms(connection->session)),
		.transaction = transaction,
		.refusal_fails_commit = true,
		.send_id = {.producer = slice_of(producer), .number = number},
	};
	struct client_request request = {.verb = "send", .check = check_send, .number = number};

	sim_trace("client %d on %s sends %u to %.*s in %d%s%s", send->sender,
		  connection->node->name, number, SLICE_ARGS(spec.address.name), send->tx,
		  send->persistent ? "" : ", not persistent", wants_confirm ? "" : ", unconfirmed");
	history_send(&sim->history, number);
	connection->ops->send(connection->session, &spec,
			      wants_confirm ? &connection_request(connection, request)->request
					    : NULL);
	message_release(spec.message);
	buffer_free(&name);
}

void connection_send(struct connection *connection)
{
	struct sim *sim = connection->node->sim;
	struct send_model send = {
		.stage = SEND_OFFERED, .sender = connection->client->number, .tx = connection->tx};
	struct transaction *transaction;

	if (sim->last_message == MAX_MESSAGES || !connection->ops->may_send(connection->session) ||
	    !connection_get_transaction(connection, &transaction))
		return;
	for (unsigned count = sim_roll(sim, 6) ? 1 : 2 + sim_roll(sim, 2); count--;)
		send.destinations |= place_bit(sim_pick_destination(sim));
	send_roll_headers(&send, &sim->dice, connection->ops->now_ms(connection->session));
	sim->history.model.sends[++sim->last_message] = send;
	send_message(connection, sim->last_message, transaction,
		     (send.persistent && !send.tx) || sim_roll(sim, 2));
}

/* As a JMS client does after a failover: in their order, and under the same send ids. */
static void resend_unconfirmed(struct connection *connection)
{
	const struct sim *sim = connection->node->sim;

	for (unsigned number = 1; number <= sim->last_message; number++) {
		const struct send_model *send = &sim->history.model.sends[number];
		const struct message_history *message = &sim->history.messages[number];

		if (send->sender == connection->client->number && send->persistent && !send->tx &&
		    !message->is_confirmed && !message->is_refused)
			send_message(connection, number, NULL, true);
	}
}

bool connection_open(struct client *client)
{
	static const struct session_events events = {.deliver = connection_on_delivery,
						     .cancelled = connection_on_cancelled,
						     .exhausted = ignore_event,
						     .refused = on_refused,
						     .resumed = ignore_event,
						     .terminated = on_terminated};
	const char identity[] = {'c', (char)('0' + client->number), '\0'};
	struct connection *connection = NEW(struct connection);
	struct node *node = client->node;
	/* Half of the clients name their connections, so that a new one ends the old one. */
	bool is_named = client->number % 2;
	struct session_spec spec = {.protocol = "openwire",
				    .peer = client_address(client->number),
				    .principal = client->sim->principal,
				    .events = &events,
				    .context = connection,
				    .identity = slice_of(is_named ? identity : ""),
				    .resends = is_named,
				    .resumes = is_named && client->has_connected};
	struct status refusal;

	*connection = (struct connection){.node = node,
					  .client = client,
					  .ops = session_ops_of(node->broker),
					  .close_ms = NEVER_MS};
	connection->session = connection->ops->open(node->broker, &spec, &refusal);
	sim_trace("client %d connects to %s: %s", client->number, node->name,
		  connection->session ? "yes" : refusal.detail);
	if (!connection->session) {
		free(connection);
		return false;
	}
	list_init(&connection->requests);
	list_append(&node->connections, &connection->link);
	client->connection = connection;
	client->has_connected = true;
	resend_unconfirmed(connection);
	return true;
}

void connection_close(struct connection *connection, enum ending ending)
{
	struct client *client = connection->client;

	sim_trace("client %d is disconnected from %s", client->number, connection->node->name);
	connection->is_terminated = true;
	connection->ops->end(connection->session, ending);
	list_each(request, &connection->requests, struct client_request, link) {
		request_abandon(&request->request);
		free(request);
	}
	connection->ops->free(connection->session);
	connection_release_branches(connection);
	if (client->connection == connection)
		client->connection = NULL;
	link_remove(&connection->link);
	array_free(&connection->held);
	free(connection);
}

void connections_close_all(struct node *node)
{
	list_each(connection, &node->connections, struct connection, link)
		connection_close(connection, ENDING_LOST);
}
