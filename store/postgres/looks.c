#include "store/postgres/looks.h"

#include <string.h>

#include "os/clock.h"
#include "store/postgres/news.h"
#include "store/postgres/takeover.h"

enum statement {
	CLAIM = LEASE_CLAIM_SLOTS - 1,
	GIVE,
	DEPOSE,
	FORGET,
	LOOK,
	STATEMENT_COUNT,
};

enum look_column {
	COLUMN_NUMBER, /* of news; 0 for a lease, and -1 for the one row about this broker */
	COLUMN_EPOCH,
	COLUMN_BYTES,
	COLUMN_NAME,
	COLUMN_SEAT,
	COLUMN_SLOTS,
	COLUMN_BEAT,
	COLUMN_LIVE,
	COLUMN_DRAINING,
	/* Of that one row. */
	COLUMN_OTHER_BYTES = COLUMN_EPOCH,
};

/* Each act takes the own epoch, the other's, and a number. */
#define ACT(statement) statement " AND $1::int8 > 0 AND $2::int8 >= 0 AND $3::int8 IS NOT NULL"

/* A beat that a crash of the server undoes does no harm, so it waits for no disk and no standby. */
static const char *const sql[] = {
	[CLAIM] = ACT("SELECT claim_slots($1) WHERE true"),
	[GIVE] = ACT("SELECT give_slots($1, $2, $3) WHERE true"),
	[DEPOSE] = ACT("SELECT end_lease($2, $3) WHERE true"),
	[FORGET] = ACT("DELETE FROM leases WHERE epoch = $2 AND NOT live"),
	[LOOK] = ("WITH renewed AS (UPDATE beats SET beat = beat + 1, heard = $2,"
		  "  draining = $3::int8 <> 0 WHERE epoch = $1"
		  "  RETURNING set_config('synchronous_commit', 'off', true)),"
		  " stale AS (DELETE FROM news WHERE number IN (SELECT number FROM news"
		  "  WHERE number <= (SELECT min(heard) FROM beats) FOR UPDATE SKIP LOCKED))"
		  " SELECT -1::int8, bytes + (SELECT coalesce(sum(bytes), 0)::int8 FROM leases"
		  "  WHERE epoch <> $1), NULL::bytea, NULL::text, 0::int8, 0::int8, 0::int8,"
		  "  EXISTS (SELECT FROM renewed) AND NOT lacks_commits, false FROM store"
		  " UNION ALL SELECT 0, epoch, card, name, seat, slots, beat, live, draining"
		  "  FROM leases LEFT JOIN beats USING (epoch) WHERE NOT alone"
		  " UNION ALL SELECT number, epoch, bytes, NULL, 0, 0, 0, false, false"
		  "  FROM news WHERE number > $2"
		  " ORDER BY 1, 4"),
};

/* An act that had to wait for a frozen node would keep this one from renewing its own lease. */
static void prepare(struct pg_client *client)
{
	pg_execute(client, "SET lock_timeout = '300ms'");
	pg_prepare(client, sql, STATEMENT_COUNT);
}

struct tether looks_tether(struct station *station)
{
	return (struct tether){{.site = &station->site}, station, PART_LEDGER, prepare};
}

static struct lease_row lease_at(const PGresult *rows, int at)
{
	return (struct lease_row){
		.name = slice_to_string(result_bytes(rows, at, COLUMN_NAME)),
		.node_info = blob_create(result_bytes(rows, at, COLUMN_BYTES)),
		.node_index = (unsigned)result_number(rows, at, COLUMN_SEAT) % MAX_NODES,
		.epoch = (uint64_t)result_number(rows, at, COLUMN_EPOCH),
		.live = result_number(rows, at, COLUMN_LIVE),
		.draining = result_number(rows, at, COLUMN_DRAINING),
		.slots = (slot_set)result_number(rows, at, COLUMN_SLOTS),
		.renewals = (uint64_t)result_number(rows, at, COLUMN_BEAT),
	};
}

static void take_rows(struct pg_client *client, const PGresult *rows, struct lease_poll *look)
{
	for (int at = 1; at < PQntuples(rows) && !pg_failed(client); at++) {
		uint64_t number = (uint64_t)result_number(rows, at, COLUMN_NUMBER);

		if (!number)
			array_push(&look->leases, lease_at(rows, at));
		else if (number != ++look->changelog_number ||
			 !news_decode(result_bytes(rows, at, COLUMN_BYTES),
				      (uint64_t)result_number(rows, at, COLUMN_EPOCH), look))
			status_set(&client->failure, STATUS_DAMAGED,
				   "The store %s has lost news of another node's changes; start "
				   "this node again.",
				   client->site->label);
	}
}

/* The asker sees that its act has not happened, and asks again. */
static void forgive_passing_fault(struct pg_client *client)
{
	if (client->sqlstate[0] && client->failure.code == STATUS_UNAVAILABLE &&
	    PQstatus(client->connection) == CONNECTION_OK)
		pg_forgive(client);
}

static void run_act(struct tether *tether, const struct lease_poll *look)
{
	int64_t own_epoch = (int64_t)tether->station->tenure.home.epoch;
	uint64_t number = look->action == LEASE_TRANSFER_SLOTS ? look->slots : look->renewals;

	PQclear(pg_run(
		&tether->client, look->action - 1,
		(struct parameters){PG_NUMBERS(own_epoch, (int64_t)look->epoch, (int64_t)number)}));
}

/* Without the right to end its connections, a node can still be replaced if it holds no lock. */
static void depose(struct tether *tether, const struct lease_poll *look, struct status *obstacle)
{
	struct pg_client *client = &tether->client;
	struct status refusal;

	status_set(&refusal, STATUS_BUSY,
		   "Another session holds a lock on the store's tables; find it in pg_locks.");
	takeover_end_connections(client, (int64_t)look->epoch, (int64_t)look->renewals);
	if (client->failure.code == STATUS_FORBIDDEN) {
		refusal = client->failure;
		pg_forgive(client);
	}
	run_act(tether, look);
	if (strcmp(client->sqlstate, SQLSTATE_LOCK_TIMEOUT) == 0)
		status_set(obstacle, STATUS_BUSY,
			   "A node that has stopped answering cannot be replaced, so its "
			   "destinations wait. %s",
			   refusal.detail);
}

static void act(struct tether *tether, const struct lease_poll *look)
{
	struct station *station = tether->station;
	struct status obstacle = {0};

	if (look->action == LEASE_REVOKE)
		depose(tether, look, &obstacle);
	else if (look->action != LEASE_ACTION_NONE)
		run_act(tether, look);
	forgive_passing_fault(&tether->client);
	pthread_mutex_lock(&station->lock);
	station->failed_takeover = obstacle;
	pthread_mutex_unlock(&station->lock);
}

void looks_serve(struct tether *tether, struct lease_poll *look)
{
	struct station *station = tether->station;
	struct pg_client *client = &tether->client;

	tether_connect(tether);
	if (!pg_failed(client))
		act(tether, look);

	PGresult *rows = pg_run(
		client, LOOK,
		(struct parameters){PG_NUMBERS((int64_t)station->tenure.home.epoch,
					       (int64_t)look->changelog_number, look->draining)});
	bool renewed = PQntuples(rows) && result_number(rows, 0, COLUMN_LIVE);

	if (renewed) {
		station->other_bytes = result_number(rows, 0, COLUMN_OTHER_BYTES);
		take_rows(client, rows, look);
	} else {
		tenure_verify(&station->tenure, client);
	}
	PQclear(rows);
	look->answered = tether_review(tether) == TETHER_WELL && renewed;
	if (look->answered)
		station->unrenewed_since_ms = INT64_MAX;
	else if (station->unrenewed_since_ms == INT64_MAX)
		station->unrenewed_since_ms = clock_steady_ms();
}
