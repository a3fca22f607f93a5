/* Which node each client uses, when it acts, and what it chooses to do. */
#include "broker/queue/queue.h"
#include "broker/queue/registry.h"
#include "sim/cluster/sim.h"

enum {
	FINAL_PACE_MS = 10,
	/* Transactions that hold messages of full queues can wait for each other on different
	 * nodes. */
	FLOW_CONTROL_PATIENCE_MS = 10000,
};

static void pick_node(struct client *client)
{
	struct sim *sim = client->sim;
	unsigned first = sim_roll(sim, NODE_COUNT);

	for (unsigned i = 0; i < NODE_COUNT; i++) {
		client->node = &sim->nodes[(first + i) % NODE_COUNT];
		if (client->node->phase != NODE_PHASE_DOWN)
			return;
	}
}

void clients_init(struct sim *sim)
{
	for (int number = 0; number <= FINAL_CONSUMER; number++)
		sim->clients[number] =
			(struct client){.sim = sim,
					.number = number,
					.node = &sim->nodes[sim_roll(sim, NODE_COUNT)],
					.next_ms = NEVER_MS};
}

void clients_leave_node(const struct node *node)
{
	sim_each_client(client, node->sim)
		if (client->node == node)
			pick_node(client);
}

void client_give_up(struct client *client)
{
	struct connection *connection = client->connection;
	struct sim *sim = client->sim;

	if (!connection)
		return;
	sim_trace("client %d gives up %s", client->number, client->node->name);
	connection->close_ms =
		MIN(connection->close_ms, sim->now_ms + faults_roll_duration_ms(sim));
	connection_release_branches(connection);
	client->connection = NULL;
	pick_node(client);
}

int64_t clients_next_ms(const struct node *node)
{
	int64_t next_ms = NEVER_MS;

	sim_each_client(client, node->sim)
		if (client->node == node)
			next_ms = MIN(next_ms, client->next_ms);
	list_each(connection, &node->connections, struct connection, link)
		next_ms = MIN(next_ms, connection->close_ms);
	return next_ms;
}

static void consume(struct connection *connection)
{
	static const enum outcome outcomes[] = {OUTCOME_ACCEPTED, OUTCOME_ACCEPTED,
						OUTCOME_ACCEPTED, OUTCOME_FAILED,
						OUTCOME_FAILED,   OUTCOME_UNWANTED};
	struct sim *sim = connection->node->sim;

	if (!connection->consumer)
		connection_subscribe(connection, NOWHERE);
	else if (connection->must_pull && (!connection->held.count || sim_roll(sim, 2)))
		connection_pull(connection);
	else if (connection->is_subscribed && !connection->held.count && !sim_roll(sim, 4))
		connection_unsubscribe(connection);
	else
		connection_settle(connection, outcomes[sim_roll(sim, COUNT_OF(outcomes))]);
}

static void act_at_random(struct connection *connection)
{
	struct sim *sim = connection->node->sim;
	unsigned choice = sim_roll(sim, 100);

	if (choice == 0)
		connection_close(connection, sim_roll(sim, 2) ? ENDING_CLEAN : ENDING_LOST);
	else if (connection->is_blocked)
		return;
	else if (choice < 3 && connection->is_subscribed)
		connection_unsubscribe(connection);
	else if (choice < 30)
		connection_send(connection);
	else if (choice < 80)
		consume(connection);
	else if (choice < 82)
		connection_recover_branches(connection);
	else if (choice < 85)
		connection_decide_branch(connection);
	else if (connection->tx)
		connection_end_transaction(connection);
	else
		connection_begin(connection);
}

/* Once the faults have stopped, a client ends its work and leaves when all of it is answered. */
static void wind_down(struct connection *connection)
{
	struct client *client = connection->client;
	struct sim *sim = client->sim;
	bool gives_up =
		sim->history.has_limits && sim->now_ms > sim->phase_ms + FLOW_CONTROL_PATIENCE_MS;

	if (gives_up ||
	    (!connection->tx && !connection->consumer && list_empty(&connection->requests))) {
		connection_close(connection, ENDING_CLEAN);
		client->next_ms = NEVER_MS;
	} else if (connection->consumer) {
		connection_unsubscribe(connection);
	} else if (connection->tx && !connection->is_blocked) {
		connection_end_transaction(connection);
	}
}

/* A random queue or durable subscription that has a message ready, or NOWHERE. */
static enum sim_place find_backlog(struct sim *sim)
{
	enum sim_place found = NOWHERE;
	unsigned count = 0;

	for (enum sim_place place = 0; place < FIRST_PLAIN; place++) {
		sim_each_node(node, sim) {
			const struct queue *queue =
				!place_is_topic(place) && node_own_destination(node, place)
					? registry_find_queue(node->broker->registry,
							      place_named(place))
					: NULL;

			if (queue && queue->counts[ENTRY_READY] && !sim_roll(sim, ++count))
				found = place;
		}
	}
	return found;
}

static bool has_branch_in_doubt(const struct sim *sim)
{
	for (int tx = 1; tx <= sim->last_tx; tx++)
		if (sim->branches[tx].is_in_doubt)
			return true;
	return false;
}

static void consume_backlog(struct connection *connection)
{
	struct sim *sim = connection->node->sim;

	if (!list_empty(&connection->requests) || connection_decide_branch(connection))
		return;
	if (connection->held.count) {
		while (connection->held.count)
			connection_settle(connection, OUTCOME_ACCEPTED);
		return;
	}
	if (connection->consumer) {
		if (!sim_roll(sim, 3))
			connection_unsubscribe(connection);
		return;
	}

	enum sim_place place = find_backlog(sim);

	if (place != NOWHERE)
		connection_subscribe(connection, place);
	else
		connection_close(connection, ENDING_CLEAN);
}

static bool wants_connection(struct client *client)
{
	return client->number != FINAL_CONSUMER || has_branch_in_doubt(client->sim) ||
	       find_backlog(client->sim) != NOWHERE;
}

static void act(struct client *client)
{
	struct sim *sim = client->sim;
	bool is_draining = sim->phase == SIM_PHASE_DRAINING;
	unsigned pace_ms = sim_roll(sim, 4) ? sim->profile.client_pace_ms / 8
					    : 4 * sim->profile.client_pace_ms;

	client->next_ms =
		sim->now_ms + (is_draining ? FINAL_PACE_MS : sim_roll(sim, 2 * pace_ms + 2));
	if (!client->connection) {
		bool is_open = client->node->phase >= NODE_PHASE_SERVING;

		if (!is_open || !wants_connection(client) || !connection_open(client)) {
			client->next_ms += FINAL_PACE_MS;
			pick_node(client);
		}
	} else if (client->number == FINAL_CONSUMER) {
		consume_backlog(client->connection);
	} else if (is_draining) {
		wind_down(client->connection);
	} else {
		act_at_random(client->connection);
	}
}

static void close_due_connections(struct node *node)
{
	list_each(connection, &node->connections, struct connection, link) {
		struct client *client = connection->client;
		bool was_in_use = client->connection == connection;

		if (connection->close_ms > node->sim->now_ms)
			continue;
		connection_close(connection, ENDING_LOST);
		if (was_in_use)
			pick_node(client);
	}
}

void clients_act(struct node *node)
{
	sim_each_client(client, node->sim) {
		close_due_connections(node);
		if (client->node == node && client->next_ms <= node->sim->now_ms)
			act(client);
	}
}
