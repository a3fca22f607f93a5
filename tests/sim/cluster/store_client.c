#include "sim/cluster/store_client.h"

#include <inttypes.h>

#include "sim/cluster/sim.h"

static struct store_client *client_of(struct store_port *port)
{
	return CONTAINER_OF(port, struct store_client, port);
}

static void submit_batch(struct store_port *port, struct batch *batch)
{
	struct node *node = client_of(port)->node;

	list_append(&client_of(port)->connections[STORE_WRITER].waiting, &batch->link);
	if (node->phase == NODE_PHASE_KILLED)
		return;
	history_learn_queues(&node->sim->history, node->broker, batch);
	if (batch->fences.count || batch->raises_fence_counter)
		faults_provoke(node, STORE_WRITER);
}

static void submit_read(struct store_port *port, struct store_read *read)
{
	list_append(&client_of(port)->connections[STORE_READER].waiting, &read->link);
}

static void submit_poll(struct lease_port *port, struct lease_poll *poll)
{
	struct store_client *client = CONTAINER_OF(port, struct store_client, lease_port);

	list_append(&client->connections[STORE_LEASE_POLLER].waiting, &poll->link);
	if (poll->action != LEASE_ACTION_NONE && client->node->phase != NODE_PHASE_KILLED)
		faults_provoke(client->node, STORE_LEASE_POLLER);
}

static void call_done(enum store_role role, struct link *link)
{
	link_remove(link);
	if (role == STORE_WRITER) {
		struct batch *batch = CONTAINER_OF(link, struct batch, link);

		batch->done(batch);
	} else if (role == STORE_READER) {
		struct store_read *read = CONTAINER_OF(link, struct store_read, link);

		read->done(read);
	} else {
		struct lease_poll *poll = CONTAINER_OF(link, struct lease_poll, link);

		poll->done(poll);
	}
}

static void deliver_answers(struct store_client *client)
{
	for (enum store_role role = 0; role < STORE_ROLE_COUNT; role++)
		for (struct list *answered = &client->connections[role].answered;
		     !list_empty(answered);)
			call_done(role, answered->ends.next);
}

static bool poll_answers(struct store_port *port, struct status *status)
{
	struct store_client *client = client_of(port);

	if (client->lease_port.revoked)
		return status_fail(status, STATUS_WRONG_STATE, "The lease was revoked.");
	port->outage = NULL;
	for (enum store_role role = 0; role < STORE_ROLE_COUNT; role++)
		if (client->connections[role].is_broken)
			port->outage = "The database cannot be reached.";
	deliver_answers(client);
	return true;
}

void store_client_open(struct store_client *client, struct node *node, struct slice node_info)
{
	const struct lease_row *lease =
		database_take_lease(&node->sim->database, node->name, node_info);

	*client = (struct store_client){
		.port = {.commit = submit_batch,
			 .read = submit_read,
			 .poll = poll_answers,
			 .lease_port = &client->lease_port,
			 .space.free_bytes = UINT64_MAX},
		.lease_port = {.poll = submit_poll,
			       .epoch = lease->epoch,
			       .node_index = lease->node_index},
		.node = node,
	};
	for (enum store_role role = 0; role < STORE_ROLE_COUNT; role++) {
		list_init(&client->connections[role].waiting);
		list_init(&client->connections[role].current);
		list_init(&client->connections[role].answered);
	}
}

bool store_client_has_answers(const struct store_client *client)
{
	for (enum store_role role = 0; role < STORE_ROLE_COUNT; role++)
		if (!list_empty(&client->connections[role].answered))
			return true;
	return client->lease_port.revoked;
}

/* A request that has been sent is carried out even if its node is frozen by then. */
static int64_t next_ms_of(const struct store_client *client, enum store_role role)
{
	const struct store_connection *connection = &client->connections[role];
	int64_t thaw_ms = client->node->frozen_until_ms;

	if (client->lease_port.revoked)
		return NEVER_MS;
	if (list_empty(&connection->current))
		return list_empty(&connection->waiting) ? NEVER_MS : thaw_ms;
	return connection->stage == REQUEST_SENT ? connection->due_ms
						 : MAX(connection->due_ms, thaw_ms);
}

int64_t store_client_next_ms(const struct store_client *client)
{
	int64_t next_ms = NEVER_MS;

	for (enum store_role role = 0; role < STORE_ROLE_COUNT; role++)
		next_ms = MIN(next_ms, next_ms_of(client, role));
	return next_ms;
}

/* Group commit takes all that waits, but a batch with fences is a group by itself. */
static void take_group(struct store_connection *writer)
{
	list_each(batch, &writer->waiting, struct batch, link) {
		if (batch->fences.count && !list_empty(&writer->current))
			return;
		list_move_last(&writer->current, &batch->link);
		if (batch->fences.count)
			return;
	}
}

static void commit(struct store_client *client, struct stored_lease *lease)
{
	struct list *batches = &client->connections[STORE_WRITER].current;
	struct sim *sim = client->node->sim;

	database_commit(&sim->database, lease, batches);
	list_each(batch, batches, struct batch, link) {
		sim_trace("store: lease %" PRIu64
			  " %s %zu changes with %zu fences%s, changelog %" PRIu64,
			  lease->row.epoch, batch->refused ? "is refused" : "commits",
			  batch->changes.count, batch->fences.count,
			  batch->raises_fence_counter ? ", raising its own" : "",
			  batch->changelog_number);
		if (!batch->refused)
			history_commit(&sim->history, batch, &lease->row,
				       YEAR_MS + MAX_WALL_SKEW_MS + sim->now_ms);
	}
}

static void execute(struct store_client *client, enum store_role role)
{
	struct store_connection *connection = &client->connections[role];
	struct database *database = &client->node->sim->database;
	struct stored_lease *lease = database_live_lease(database, client->lease_port.epoch);
	struct lease_poll *poll = list_first(&connection->current, struct lease_poll, link);

	if (role == STORE_LEASE_POLLER && connection->stage == REQUEST_SENT && poll->action) {
		client->node->sim->history.nodes_lost +=
			database_act(database, client->lease_port.epoch, poll);
		connection->stage = REQUEST_ACTED;
		return;
	}
	connection->stage = REQUEST_EXECUTED;
	if (!lease) {
		client->lease_port.revoked = true;
		coverage_count(SITUATION_COMMIT_OF_REVOKED, role == STORE_WRITER);
	} else if (role == STORE_WRITER) {
		commit(client, lease);
	} else if (role == STORE_READER) {
		database_read(database, list_first(&connection->current, struct store_read, link));
	} else {
		database_renew(database, lease, poll);
	}
}

/* A lease poll is tried only once. A commit or a read waits, and learns its outcome afterwards. */
static void break_connection(struct store_connection *connection, enum store_role role)
{
	connection->is_broken = true;
	if (role == STORE_LEASE_POLLER) {
		list_first(&connection->current, struct lease_poll, link)->answered = false;
		list_append_all(&connection->answered, &connection->current);
		return;
	}
	connection->due_ms = connection->cut_until_ms;
	coverage_count(SITUATION_COMMIT_ANSWER_LOST,
		       role == STORE_WRITER && connection->stage == REQUEST_EXECUTED);
}

static void advance_connection(struct store_client *client, enum store_role role)
{
	struct store_connection *connection = &client->connections[role];
	struct sim *sim = client->node->sim;
	bool is_cut = sim->now_ms < connection->cut_until_ms;
	bool is_executed = connection->stage == REQUEST_EXECUTED;

	connection->due_ms = sim->now_ms + sim_delay_ms(sim, sim->profile.store_delay_ms);
	if (list_empty(&connection->current)) {
		connection->stage = REQUEST_SENT;
		if (role == STORE_WRITER)
			take_group(connection);
		else
			list_move_last(&connection->current, connection->waiting.ends.next);
	} else if (is_cut && connection->cut == STORE_CUT_HANGS) {
		connection->due_ms = connection->cut_until_ms;
	} else if (is_cut && (is_executed || connection->cut == STORE_CUT_REFUSES)) {
		break_connection(connection, role);
	} else if (connection->is_broken &&
		   !database_live_lease(&sim->database, client->lease_port.epoch)) {
		client->lease_port.revoked = true;
	} else if (!is_executed) {
		execute(client, role);
	} else {
		connection->is_broken = false;
		list_append_all(&connection->answered, &connection->current);
	}
}

void store_client_advance(struct store_client *client)
{
	struct sim *sim = client->node->sim;
	enum store_role role = sim_roll(sim, STORE_ROLE_COUNT);

	while (next_ms_of(client, role) > sim->now_ms)
		role = (role + 1) % STORE_ROLE_COUNT;
	advance_connection(client, role);
}

void store_client_kill(struct store_client *client)
{
	const struct store_connection *writer = &client->connections[STORE_WRITER];
	struct sim *sim = client->node->sim;
	struct stored_lease *lease = database_live_lease(&sim->database, client->lease_port.epoch);

	if (lease && !list_empty(&writer->current) && writer->stage == REQUEST_SENT &&
	    sim_roll(sim, 2)) {
		commit(client, lease);
		coverage_count(SITUATION_COMMIT_AFTER_KILL, true);
	}
}

void store_client_discard(struct store_client *client)
{
	client->port.outage = NULL;
	for (enum store_role role = 0; role < STORE_ROLE_COUNT; role++) {
		struct store_connection *connection = &client->connections[role];

		list_append_all(&connection->answered, &connection->current);
		list_append_all(&connection->answered, &connection->waiting);
	}
	/* A commit that was stored is done only once its own node has read the changelog. */
	list_each(poll, &client->connections[STORE_LEASE_POLLER].answered, struct lease_poll,
		  link) {
		poll->answered = true;
		poll->changelog_number = client->node->sim->database.last_changelog_number;
	}
	deliver_answers(client);
}
