#include "store/postgres/lease_polls.h"

#include <string.h>

#include "os/clock.h"
#include "store/postgres/changelog.h"
#include "store/postgres/commit_counts.h"
#include "store/postgres/fencing.h"

enum poll_statement {
	CLAIM = LEASE_CLAIM_SLOTS - 1,
	TRANSFER,
	REVOKE,
	FORGET,
	POLL,
	STATEMENT_COUNT,
};

enum poll_column {
	COLUMN_NUMBER, /* a changelog number; 0 for a lease; -1 for the first row, on this broker */
	COLUMN_EPOCH,
	COLUMN_BYTES,
	COLUMN_NAME,
	COLUMN_NODE_INDEX,
	COLUMN_SLOTS,
	COLUMN_RENEWALS,
	COLUMN_LIVE,
	COLUMN_DRAINING,
	/* In the first row only. */
	COLUMN_OTHER_BYTES = COLUMN_EPOCH,
};

/*
 * Every action gets three parameters: this lease's epoch, the other lease's, and a number. The
 * suffix mentions all three, so that a statement need not use them all.
 */
#define ACTION(statement) statement " AND $1::int8 > 0 AND $2::int8 >= 0 AND $3::int8 IS NOT NULL"

/* A renewal that a server crash undoes is harmless, so it commits asynchronously. */
static const char *const sql[] = {
	[CLAIM] = ACTION("SELECT claim_slots($1) WHERE true"),
	[TRANSFER] = ACTION("SELECT give_slots($1, $2, $3) WHERE true"),
	[REVOKE] = ACTION("SELECT end_lease($2, $3) WHERE true"),
	[FORGET] = ACTION("DELETE FROM leases WHERE epoch = $2 AND NOT live"),
	[POLL] = ("WITH renewed AS (UPDATE beats SET beat = beat + 1, heard = $2,"
		  "  draining = $3::int8 <> 0 WHERE epoch = $1"
		  "  RETURNING set_config('synchronous_commit', 'off', true)),"
		  " stale AS (DELETE FROM news WHERE number IN (SELECT number FROM news"
		  "  WHERE number <= (SELECT min(heard) FROM beats) FOR UPDATE SKIP LOCKED))"
		  " SELECT -1::int8, bytes + (SELECT coalesce(sum(bytes), 0)::int8"
		  "  FROM " COUNTED_LEASES
		  "  WHERE epoch <> $1), NULL::bytea, NULL::text, 0::int8, 0::int8, 0::int8,"
		  "  EXISTS (SELECT FROM renewed) AND NOT lacks_commits, false FROM store"
		  " UNION ALL SELECT 0, epoch, card, name, seat, slots, beat, live, draining"
		  "  FROM leases LEFT JOIN beats USING (epoch) WHERE NOT alone"
		  " UNION ALL SELECT number, epoch, bytes, NULL, 0, 0, 0, false, false"
		  "  FROM news WHERE number > $2"
		  " ORDER BY 1, 4"),
};

/* An action that waited for a frozen node's lock would keep this node from renewing its lease. */
static void prepare(struct pg_client *client)
{
	pg_execute(client, "SET lock_timeout = '300ms'");
	pg_prepare(client, sql, STATEMENT_COUNT);
}

struct pg_connection lease_polls_connection(struct pg_shared *shared)
{
	return (struct pg_connection){.client.url = &shared->url,
				      .shared = shared,
				      .thread = THREAD_LEASE,
				      .prepare = prepare};
}

static struct lease_row lease_at(const PGresult *rows, int at)
{
	return (struct lease_row){
		.name = slice_to_string(result_bytes(rows, at, COLUMN_NAME)),
		.node_info = blob_create(result_bytes(rows, at, COLUMN_BYTES)),
		.node_index = (unsigned)result_number(rows, at, COLUMN_NODE_INDEX) % MAX_NODES,
		.epoch = (uint64_t)result_number(rows, at, COLUMN_EPOCH),
		.live = result_number(rows, at, COLUMN_LIVE),
		.draining = result_number(rows, at, COLUMN_DRAINING),
		.slots = (slot_set)result_number(rows, at, COLUMN_SLOTS),
		.renewals = (uint64_t)result_number(rows, at, COLUMN_RENEWALS),
	};
}

static void take_rows(struct pg_client *client, const PGresult *rows, struct lease_poll *poll)
{
	for (int at = 1; at < PQntuples(rows) && !pg_failed(client); at++) {
		uint64_t number = (uint64_t)result_number(rows, at, COLUMN_NUMBER);

		if (!number)
			array_push(&poll->leases, lease_at(rows, at));
		else if (number != ++poll->changelog_number ||
			 !changelog_decode(result_bytes(rows, at, COLUMN_BYTES),
					   (uint64_t)result_number(rows, at, COLUMN_EPOCH), poll))
			status_set(&client->failure, STATUS_DAMAGED,
				   "The store %s has lost part of its changelog of other nodes' "
				   "changes; start this node again.",
				   client->url->label);
	}
}

/* The cluster will see that its action had no effect, and ask again. */
static void clear_transient_error(struct pg_client *client)
{
	if (client->sqlstate[0] && client->failure.code == STATUS_UNAVAILABLE &&
	    PQstatus(client->handle) == CONNECTION_OK)
		pg_clear_error(client);
}

static void execute_action(struct pg_connection *connection, const struct lease_poll *poll)
{
	int64_t own_epoch = (int64_t)connection->shared->lease.marker.epoch;
	uint64_t number = poll->action == LEASE_TRANSFER_SLOTS ? poll->slots : poll->renewals;

	PQclear(pg_run(
		&connection->client, poll->action - 1,
		(struct parameters){PG_NUMBERS(own_epoch, (int64_t)poll->epoch, (int64_t)number)}));
}

/* Even without the right to terminate its connections, a node that holds no lock can be revoked. */
static void revoke_lease(struct pg_connection *connection, const struct lease_poll *poll,
			 struct status *takeover_failure)
{
	struct pg_client *client = &connection->client;
	struct status refusal;

	status_set(
		&refusal, STATUS_BUSY,
		"Another session holds a lock on the store's tables. After a failover, that lasts "
		"until PostgreSQL has a synchronous standby again; otherwise find it in pg_locks.");
	fencing_terminate_connections(client, (int64_t)poll->epoch, (int64_t)poll->renewals);
	if (client->failure.code == STATUS_FORBIDDEN) {
		refusal = client->failure;
		pg_clear_error(client);
	}
	execute_action(connection, poll);
	if (strcmp(client->sqlstate, SQLSTATE_LOCK_TIMEOUT) == 0)
		status_set(takeover_failure, STATUS_BUSY,
			   "A node that has stopped answering cannot be replaced, so its "
			   "destinations wait. %s",
			   refusal.detail);
}

static void run_action(struct pg_connection *connection, const struct lease_poll *poll)
{
	struct pg_shared *shared = connection->shared;
	struct status takeover_failure = {0};

	if (poll->action == LEASE_REVOKE)
		revoke_lease(connection, poll, &takeover_failure);
	else if (poll->action != LEASE_ACTION_NONE)
		execute_action(connection, poll);
	clear_transient_error(&connection->client);
	pthread_mutex_lock(&shared->lock);
	shared->failed_takeover = takeover_failure;
	pthread_mutex_unlock(&shared->lock);
}

void lease_polls_serve(struct pg_connection *connection, struct lease_poll *poll)
{
	struct pg_shared *shared = connection->shared;
	struct pg_client *client = &connection->client;

	pg_connection_ensure(connection);
	if (!pg_failed(client))
		run_action(connection, poll);

	PGresult *rows = pg_run(
		client, POLL,
		(struct parameters){PG_NUMBERS((int64_t)shared->lease.marker.epoch,
					       (int64_t)poll->changelog_number, poll->draining)});
	bool renewed = PQntuples(rows) && result_number(rows, 0, COLUMN_LIVE);

	if (renewed) {
		shared->other_bytes = result_number(rows, 0, COLUMN_OTHER_BYTES);
		take_rows(client, rows, poll);
	} else {
		pg_lease_verify(&shared->lease, client);
	}
	PQclear(rows);
	poll->answered = pg_connection_report(connection) == PG_CONNECTION_UP && renewed;
	if (poll->answered)
		shared->unrenewed_since_ms = INT64_MAX;
	else if (shared->unrenewed_since_ms == INT64_MAX)
		shared->unrenewed_since_ms = clock_steady_ms();
}
