#include "store/postgres/lease.h"

#include <stdlib.h>
#include <unistd.h>

#include "os/clock.h"
#include "store/postgres/commit_counts.h"
#include "store/postgres/fencing.h"

enum {
	WATCH_STEP_US = 100 * 1000,
	ANY_RENEWALS = -1,
};

#define CONFLICTING_LEASES \
	"FROM leases l JOIN beats b USING (epoch) WHERE name = $2::text OR alone OR $1::int8 <> 0"

static PGresult *find_conflicts(struct pg_client *client, const struct lease_request *request)
{
	return pg_query(
		client, "SELECT epoch, beat, name, alone " CONFLICTING_LEASES,
		(struct parameters){PG_NUMBERS(request->alone), PG_BYTES(slice_of(request->name))});
}

static void refuse_for_conflict(struct pg_client *client, const struct lease_request *request,
				const PGresult *conflicts, int row)
{
	struct slice name = result_bytes(conflicts, row, 2);
	const char *label = client->url->label;

	if (result_number(conflicts, row, 3))
		status_set(&client->failure, STATUS_BUSY,
			   "The broker \"%.*s\" is running alone on %s; stop it, or choose another "
			   "schema. To share a store, each broker needs cluster.listen.",
			   SLICE_ARGS(name), label);
	else if (request->alone)
		status_set(
			&client->failure, STATUS_BUSY,
			"Node \"%.*s\" of a cluster is running on %s; stop the cluster first, or "
			"join it with cluster.listen.",
			SLICE_ARGS(name), label);
	else
		status_set(&client->failure, STATUS_BUSY,
			   "The cluster on %s has a running node \"%.*s\" already; choose another "
			   "node.name.",
			   label, SLICE_ARGS(name));
}

static void end_lease(struct pg_client *client, int64_t epoch, int64_t renewals)
{
	fencing_terminate_connections(client, epoch, renewals);
	PQclear(pg_query(client, "SELECT end_lease($1, $2)",
			 (struct parameters){PG_NUMBERS(epoch, renewals)}));
}

static bool is_unchanged(const PGresult *first, const PGresult *now, int row)
{
	for (int i = 0; i < PQntuples(first); i++)
		if (result_number(first, i, 0) == result_number(now, row, 0))
			return result_number(first, i, 1) == result_number(now, row, 1);
	return false;
}

/*
 * Returns once no broker holds a lease. Silence is counted in answered queries and not by the
 * clock, so a server that has stalled for both brokers does not cost the active one its lease.
 */
static void wait_as_standby(struct pg_client *client, const struct lease_request *request)
{
	PGresult *before = NULL;

	for (int64_t silent_ms = 0; !pg_failed(client); usleep(WATCH_STEP_US)) {
		PGresult *now = find_conflicts(client, request);
		bool is_held = PQntuples(now);

		silent_ms = is_held && is_unchanged(before, now, 0)
				    ? silent_ms + WATCH_STEP_US / 1000
				    : 0;
		PQclear(before);
		before = now;
		if (!is_held)
			break;
		if (*request->stop_waiting)
			refuse_for_conflict(client, request, now, 0);
		else if (result_number(now, 0, 3) && silent_ms >= request->lease_ms)
			end_lease(client, result_number(now, 0, 0), result_number(now, 0, 1));
		else if (!result_number(now, 0, 3))
			status_set(&client->failure, STATUS_WRONG_STATE,
				   "A cluster has a lease on %s, and a standby can replace only a "
				   "broker that runs alone; join the cluster with cluster.listen, "
				   "or stop its nodes cleanly.",
				   client->url->label);
	}
	PQclear(before);
}

void pg_lease_end_stale(struct pg_client *client, const struct lease_request *request,
			const struct store_metadata *metadata, const struct store_marker *last_run)
{
	if (last_run->identity == metadata->identity && last_run->history == metadata->history)
		end_lease(client, (int64_t)last_run->epoch, ANY_RENEWALS);
	if (request->stop_waiting) {
		wait_as_standby(client, request);
		return;
	}

	PGresult *first = find_conflicts(client, request);
	int64_t until_ms = clock_steady_ms() + request->lease_ms;

	for (int left = PQntuples(first); left && !pg_failed(client);) {
		usleep(WATCH_STEP_US);

		bool overdue = clock_steady_ms() > until_ms;
		PGresult *now = find_conflicts(client, request);

		left = PQntuples(now);
		for (int row = 0; row < left && !pg_failed(client); row++) {
			if (!is_unchanged(first, now, row))
				refuse_for_conflict(client, request, now, row);
			else if (overdue)
				end_lease(client, result_number(now, row, 0),
					  result_number(now, row, 1));
		}
		PQclear(now);
	}
	PQclear(first);
}

/* Setting `lacks_commits` stops the other nodes too, and keeps them all from starting. */
static void fail_missing_commits(struct pg_client *client)
{
	pg_execute(client, "UPDATE store SET lacks_commits = true WHERE NOT lacks_commits");
	status_set(&client->failure, STATUS_DAMAGED,
		   "The store %s is missing confirmed commits, as a standby that was behind would "
		   "be; " LOSS_REMEDY ".",
		   client->url->label);
}

/* An offline check may read a store that has not been upgraded. */
static bool has_fewer_commits(struct pg_client *client, const struct store_marker *marker)
{
	const char *sql = pg_has_table(client, "commit_counts")
				  ? "SELECT commits < $2 FROM " COUNTED_LEASES " WHERE epoch = $1"
				  : "SELECT commits < $2 FROM leases WHERE epoch = $1";

	return pg_query_number(
		client, sql,
		(struct parameters){PG_NUMBERS((int64_t)marker->epoch, (int64_t)marker->commits)});
}

void pg_lease_check_marker(struct pg_client *client, const struct store_metadata *metadata,
			   const struct store_marker *last_run)
{
	bool is_same =
		last_run->identity == metadata->identity && last_run->history == metadata->history;
	bool is_behind = is_same && (metadata->last_epoch < last_run->epoch ||
				     has_fewer_commits(client, last_run));

	if (!pg_failed(client) && (is_behind || metadata->lacks_commits))
		fail_missing_commits(client);
}

/*
 * A node name keeps its index. A new name takes an unused index, or else that of the oldest ended
 * lease.
 */
static int64_t find_node_index(struct pg_client *client, const char *name)
{
	PGresult *found = pg_query(
		client,
		"SELECT s FROM generate_series(0, $1::int8 - 1) s LEFT JOIN leases ON seat = s"
		" WHERE live IS NOT TRUE ORDER BY name IS DISTINCT FROM $2::text, epoch NULLS "
		"FIRST, s"
		" LIMIT 1",
		(struct parameters){PG_NUMBERS(MAX_NODES), PG_BYTES(slice_of(name))});
	int64_t node_index = PQntuples(found) ? result_number(found, 0, 0) : 0;

	if (found && !PQntuples(found))
		status_set(&client->failure, STATUS_TOO_LARGE,
			   "The cluster has %d nodes, which is the limit; start a second cluster, "
			   "and join the two with bridges.",
			   MAX_NODES);
	PQclear(found);
	return node_index;
}

void pg_lease_acquire(struct pg_lease *lease, struct pg_client *client,
		      const struct lease_request *request, const struct store_metadata *metadata)
{
	pg_execute(client, "BEGIN");

	int64_t epoch = pg_query_number(
		client, "UPDATE store SET last_epoch = last_epoch + 1 RETURNING last_epoch",
		PG_NONE);
	PGresult *conflicts = find_conflicts(client, request);

	if (PQntuples(conflicts))
		refuse_for_conflict(client, request, conflicts, 0);
	PQclear(conflicts);

	int64_t node_index = find_node_index(client, request->name);

	PQclear(pg_query(client, "DELETE FROM leases WHERE seat = $1",
			 (struct parameters){PG_NUMBERS(node_index)}));
	PQclear(pg_query(
		client,
		"INSERT INTO leases VALUES ($4, $1, $2, true, $3::int8 <> 0, 0, 0, 0, 0,"
		" 0, $5)",
		(struct parameters){PG_NUMBERS(node_index, epoch, request->alone),
				    PG_BYTES(slice_of(request->name), request->node_info)}));
	PQclear(pg_query(client, "INSERT INTO beats SELECT $1, 0, last_news, false FROM store",
			 (struct parameters){PG_NUMBERS(epoch)}));
	PQclear(pg_query(client, "INSERT INTO commit_counts VALUES ($1, 0, 0, 0)",
			 (struct parameters){PG_NUMBERS(epoch)}));
	/*
	 * A crash loses the last commit's share of the byte count. With no messages the total is
	 * known to be 0, so correct it.
	 */
	pg_execute(client, "UPDATE store SET bytes = -(SELECT sum(bytes) FROM " COUNTED_LEASES ")"
			   " WHERE NOT EXISTS (SELECT FROM messages); COMMIT");
	*lease = (struct pg_lease){
		.name = slice_to_string(slice_of(request->name)),
		.alone = request->alone,
		.node_index = (unsigned)node_index,
		.marker = {metadata->identity, metadata->history, .epoch = (uint64_t)epoch}};
}

void pg_lease_release(const struct pg_lease *lease, struct pg_client *client)
{
	end_lease(client, (int64_t)lease->marker.epoch, ANY_RENEWALS);
}

void pg_lease_free(struct pg_lease *lease)
{
	free(lease->name);
}

void pg_lease_verify(struct pg_lease *lease, struct pg_client *client)
{
	const struct store_marker *marker = &lease->marker;
	PGresult *found = pg_query(
		client,
		"SELECT identity = $1 AND history = $2, lacks_commits OR last_epoch < $3"
		" OR (SELECT epoch < $3 OR (epoch = $3 AND commits < $4) FROM " COUNTED_LEASES
		"  WHERE name = $5::text),"
		" EXISTS (SELECT FROM leases WHERE epoch = $3 AND name = $5::text AND live) FROM "
		"store",
		(struct parameters){PG_NUMBERS((int64_t)marker->identity, (int64_t)marker->history,
					       (int64_t)marker->epoch, (int64_t)lease->commits),
				    PG_BYTES(slice_of(lease->name))});

	if (!PQntuples(found)) {
		/* The client has failed. */
	} else if (!result_number(found, 0, 0)) {
		status_set(&client->failure, STATUS_WRONG_STATE,
			   "The store %s has been replaced under this broker; check that its URL "
			   "leads to the right server, and start again.",
			   client->url->label);
	} else if (result_number(found, 0, 1)) {
		fail_missing_commits(client);
	} else if (!result_number(found, 0, 2)) {
		lease->revoked = true;
		status_set(
			&client->failure, STATUS_WRONG_STATE,
			"This broker's lease on %s was ended while it did not answer, and another "
			"has taken its place.",
			client->url->label);
	}
	PQclear(found);
}

bool pg_lease_connect(struct pg_lease *lease, struct pg_client *client, const char *thread)
{
	pg_connect(client);
	fencing_name_connection(client, lease->marker.identity, lease->marker.epoch, thread);
	pg_check_server(client);
	pg_lease_verify(lease, client);
	return !pg_failed(client);
}
