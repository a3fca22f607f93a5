/* A connection's local transactions and XA branches, and the transaction manager of all clients. */
#include "sim/cluster/sim.h"

/* The global part decides which slot, and so which node, coordinates the branch. */
static struct xid xid_of(const struct sim *sim, int tx)
{
	return (struct xid){.format = tx,
			    .global = {(const char *)&sim->global_xids[tx], 1},
			    .branch = SLICE("branch")};
}

static struct sim *sim_of(const struct client_request *request)
{
	return request->connection->node->sim;
}

/* A step whose answer the connection waits for before it does anything else. */
static struct client_request *
blocking_request(struct connection *connection, const char *verb, int tx,
		 void (*check)(struct client_request *, const struct status *))
{
	sim_trace("client %d on %s asks: %s %d", connection->client->number, connection->node->name,
		  verb, tx);
	connection->is_blocked = true;
	return connection_request(
		connection,
		(struct client_request){.verb = verb, .check = check, .number = (unsigned)tx});
}

static void check_start(struct client_request *request, const struct status *refusal)
{
	expect(!refusal, "XA branch %u cannot start: %s", request->number, refusal->detail);
	request->connection->is_blocked = false;
}

void connection_begin(struct connection *connection)
{
	struct sim *sim = connection->node->sim;

	if (sim->last_tx == MAX_TRANSACTIONS)
		return;

	int tx = connection->tx = ++sim->last_tx;

	sim->global_xids[tx] = (uint8_t)sim_roll(sim, 256);
	if (sim_roll(sim, 2)) {
		sim_trace("client %d on %s begins %d", connection->client->number,
			  connection->node->name, tx);
		connection->transaction = connection->ops->begin(connection->session, NULL);
	} else {
		connection->ops->xa_start(
			connection->session, xid_of(sim, tx),
			&blocking_request(connection, "XA start", tx, check_start)->request);
	}
}

bool connection_get_transaction(const struct connection *connection,
				struct transaction **transaction)
{
	struct status refusal;

	*transaction = connection->transaction;
	if (connection->tx && !connection->transaction)
		*transaction = connection->ops->xa_transaction(
			connection->session, xid_of(connection->node->sim, connection->tx),
			&refusal);
	return *transaction || !connection->tx;
}

static void confirm_commit(struct sim *sim, int tx)
{
	history_tx_committed(&sim->history, tx);
	sim->history.transactions[tx].is_confirmed = true;
}

static void check_commit(struct client_request *request, const struct status *refusal)
{
	request->connection->is_blocked = false;
	if (refusal)
		history_tx_rolled_back(&sim_of(request)->history, (int)request->number);
	else
		confirm_commit(sim_of(request), (int)request->number);
}

static void check_rollback(struct client_request *request, const struct status *refusal)
{
	(void)refusal;
	request->connection->is_blocked = false;
}

static void note_prepared(struct sim *sim, int tx)
{
	struct branch_log *branch = &sim->branches[tx];
	struct tx_history *transaction = &sim->history.transactions[tx];

	if (branch->prepared_turn || branch->decision)
		return;
	expect(!transaction->is_rolled_back, "XA branch %d is prepared, but was rolled back", tx);
	branch->prepared_turn = sim->history.turn;
	branch->nodes_lost = sim->history.nodes_lost;
	transaction->must_survive = true;
}

static void check_prepare(struct client_request *request, const struct status *refusal)
{
	struct sim *sim = sim_of(request);
	int tx = (int)request->number;

	request->connection->is_blocked = false;
	connection_release_branches(request->connection);
	if (refusal) {
		history_tx_rolled_back(&sim->history, tx);
	} else if (!request->read_only) {
		note_prepared(sim, tx);
	} else if (!sim->branches[tx].decision) {
		sim->branches[tx].is_in_doubt = false;
		sim->history.transactions[tx].may_commit = true;
		confirm_commit(sim, tx);
	}
}

static void prepare(struct connection *connection, int tx)
{
	struct sim *sim = connection->node->sim;
	struct client_request *request =
		blocking_request(connection, "XA prepare", tx, check_prepare);

	sim->branches[tx] = (struct branch_log){.is_in_doubt = true, .asker = connection};
	connection->ops->xa_prepare(connection->session, xid_of(sim, tx), &request->read_only,
				    &request->request);
}

void connection_end_transaction(struct connection *connection)
{
	const struct session_ops *ops = connection->ops;
	struct transaction *local = connection->transaction;
	struct sim *sim = connection->node->sim;
	unsigned choice = sim_roll(sim, 6);
	int tx = connection->tx;

	connection->tx = 0;
	connection->transaction = NULL;
	if (!local && choice > 1) {
		prepare(connection, tx);
		return;
	}

	struct request *request = &blocking_request(connection, choice ? "commit" : "roll back", tx,
						    choice ? check_commit : check_rollback)
					   ->request;

	sim->history.transactions[tx].may_commit = choice;
	if (choice && local)
		ops->commit(connection->session, local, request);
	else if (choice)
		ops->xa_commit(connection->session, xid_of(sim, tx), true, request);
	else if (local)
		ops->rollback(connection->session, local, request);
	else
		ops->xa_rollback(connection->session, xid_of(sim, tx), request);
}

/* A branch is unknown only if it never was prepared, or another attempt has decided it. */
static void check_decision(struct client_request *request, const struct status *refusal)
{
	struct sim *sim = sim_of(request);
	int tx = (int)request->number;
	struct branch_log *branch = &sim->branches[tx];

	request->connection->is_blocked = false;
	connection_release_branches(request->connection);
	expect(!refusal || (refusal->code == STATUS_NOT_FOUND &&
			    (!branch->prepared_turn || branch->decisions_sent > 1)),
	       "the decision on XA branch %d was refused: %s", tx, refusal->detail);
	if (!branch->is_in_doubt)
		return;
	branch->is_in_doubt = false;
	branch->ended_turn = sim->history.turn;
	if (branch->decision != BRANCH_TO_COMMIT)
		return;
	confirm_commit(sim, tx);
	coverage_count(SITUATION_PREPARED_SURVIVED, branch->nodes_lost != sim->history.nodes_lost);
}

bool connection_decide_branch(struct connection *connection)
{
	struct sim *sim = connection->node->sim;
	int tx = 1;

	while (tx <= sim->last_tx && (!sim->branches[tx].is_in_doubt || sim->branches[tx].asker))
		tx++;
	if (tx > sim->last_tx)
		return false;

	struct branch_log *branch = &sim->branches[tx];
	struct tx_history *transaction = &sim->history.transactions[tx];

	if (!branch->decision)
		branch->decision = branch->prepared_turn && sim_roll(sim, 4) ? BRANCH_TO_COMMIT
									     : BRANCH_TO_ROLL_BACK;
	branch->asker = connection;
	branch->decisions_sent++;
	transaction->may_commit = transaction->must_survive = branch->decision == BRANCH_TO_COMMIT;
	if (transaction->may_commit)
		connection->ops->xa_commit(
			connection->session, xid_of(sim, tx), false,
			&blocking_request(connection, "XA commit", tx, check_decision)->request);
	else
		connection->ops->xa_rollback(
			connection->session, xid_of(sim, tx),
			&blocking_request(connection, "XA roll back", tx, check_decision)->request);
	return true;
}

void connection_release_branches(const struct connection *connection)
{
	struct sim *sim = connection->node->sim;

	for (int tx = 1; tx <= sim->last_tx; tx++)
		if (sim->branches[tx].asker == connection)
			sim->branches[tx].asker = NULL;
}

static void mark_listed(void *listed, struct xid xid)
{
	((bool *)listed)[xid.format] = true;
}

static void check_recovery(struct client_request *request, const struct status *refusal)
{
	struct connection *connection = request->connection;
	bool listed[MAX_TRANSACTIONS + 1] = {0};
	struct sim *sim = sim_of(request);

	connection->is_blocked = false;
	expect(!refusal, "XA recovery was refused: %s", refusal->detail);
	connection->ops->xa_recover(connection->node->broker, connection->session, mark_listed,
				    listed);
	for (int tx = 1; tx <= sim->last_tx; tx++) {
		const struct branch_log *branch = &sim->branches[tx];
		bool was_prepared =
			branch->prepared_turn && branch->prepared_turn < request->asked_turn;
		bool had_ended = branch->ended_turn && branch->ended_turn < request->asked_turn;

		expect(listed[tx] || !was_prepared || branch->decision,
		       "XA recovery misses prepared branch %d", tx);
		expect(!listed[tx] || !had_ended, "XA recovery lists branch %d, which had ended",
		       tx);
		if (!listed[tx] || !branch->is_in_doubt)
			continue;
		coverage_count(SITUATION_PREPARED_RECOVERED,
			       !branch->prepared_turn && !branch->decision);
		note_prepared(sim, tx);
	}
}

void connection_recover_branches(struct connection *connection)
{
	connection->ops->xa_collect(
		connection->node->broker, connection->session,
		&blocking_request(connection, "XA recover", 0, check_recovery)->request);
}
