#include "store/postgres/tenure.h"

#include <stdlib.h>
#include <unistd.h>

#include "os/clock.h"
#include "store/postgres/takeover.h"

enum {
	WATCH_STEP_US = 100 * 1000,
	ANY_BEAT = -1,
};

#define RIVALS \
	"FROM leases l JOIN beats b USING (epoch) WHERE name = $2::text OR alone OR $1::int8 <> 0"

static PGresult *find_rivals(struct pg_client *client, const struct applicant *applicant)
{
	return pg_query(client, "SELECT epoch, beat, name, alone " RIVALS,
			(struct parameters){PG_NUMBERS(applicant->alone),
					    PG_BYTES(slice_of(applicant->name))});
}

static void refuse_for_rival(struct pg_client *client, const struct applicant *applicant,
			     const PGresult *rivals, int row)
{
	struct slice name = result_bytes(rivals, row, 2);
	const char *label = client->site->label;

	if (result_number(rivals, row, 3))
		status_set(&client->failure, STATUS_BUSY,
			   "The broker \"%.*s\" is running alone on %s; stop it, or choose another "
			   "schema. To share a store, each broker needs cluster.listen.",
			   SLICE_ARGS(name), label);
	else if (applicant->alone)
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

static void end_lease(struct pg_client *client, int64_t epoch, int64_t beat)
{
	takeover_end_connections(client, epoch, beat);
	PQclear(pg_query(client, "SELECT end_lease($1, $2)",
			 (struct parameters){PG_NUMBERS(epoch, beat)}));
}

static bool is_unchanged(const PGresult *first, const PGresult *now, int row)
{
	for (int i = 0; i < PQntuples(first); i++)
		if (result_number(first, i, 0) == result_number(now, row, 0))
			return result_number(first, i, 1) == result_number(now, row, 1);
	return false;
}

void tenure_clear_way(struct pg_client *client, const struct applicant *applicant,
		      const struct charter *charter, const struct home *before)
{
	if (before->identity == charter->identity && before->history == charter->history)
		end_lease(client, (int64_t)before->epoch, ANY_BEAT);

	PGresult *first = find_rivals(client, applicant);
	int64_t until_ms = clock_steady_ms() + applicant->lease_ms;

	for (int left = PQntuples(first); left && !pg_failed(client);) {
		usleep(WATCH_STEP_US);

		bool overdue = clock_steady_ms() > until_ms;
		PGresult *now = find_rivals(client, applicant);

		left = PQntuples(now);
		for (int row = 0; row < left && !pg_failed(client); row++) {
			if (!is_unchanged(first, now, row))
				refuse_for_rival(client, applicant, now, row);
			else if (overdue)
				end_lease(client, result_number(now, row, 0),
					  result_number(now, row, 1));
		}
		PQclear(now);
	}
	PQclear(first);
}

/* The mark stops the other nodes too, and keeps them all from starting. */
static void refuse_as_lacking(struct pg_client *client)
{
	pg_execute(client, "UPDATE store SET lacks_commits = true WHERE NOT lacks_commits");
	status_set(&client->failure, STATUS_DAMAGED,
		   "The store %s is missing confirmed commits, as a standby that was behind would "
		   "be; " LOSS_REMEDY ".",
		   client->site->label);
}

void tenure_check_home(struct pg_client *client, const struct charter *charter,
		       const struct home *before)
{
	bool is_same = before->identity == charter->identity && before->history == charter->history;
	bool is_behind =
		is_same &&
		(charter->last_epoch < before->epoch ||
		 pg_query_number(client,
				 "SELECT count(*) FROM leases WHERE epoch = $1 AND commits < $2",
				 (struct parameters){PG_NUMBERS((int64_t)before->epoch,
								(int64_t)before->commits)}));

	if (!pg_failed(client) && (is_behind || charter->lacks_commits))
		refuse_as_lacking(client);
}

/* A name keeps its seat. A new one takes a free seat, or else that of the longest gone. */
static int64_t find_seat(struct pg_client *client, const char *name)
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

void tenure_take(struct tenure *tenure, struct pg_client *client, const struct applicant *applicant,
		 const struct charter *charter)
{
	pg_execute(client, "BEGIN");

	int64_t epoch = pg_query_number(
		client, "UPDATE store SET last_epoch = last_epoch + 1 RETURNING last_epoch",
		PG_NONE);
	PGresult *rivals = find_rivals(client, applicant);

	if (PQntuples(rivals))
		refuse_for_rival(client, applicant, rivals, 0);
	PQclear(rivals);

	int64_t node_index = find_seat(client, applicant->name);

	PQclear(pg_query(client, "DELETE FROM leases WHERE seat = $1",
			 (struct parameters){PG_NUMBERS(node_index)}));
	PQclear(pg_query(
		client,
		"INSERT INTO leases VALUES ($4, $1, $2, true, $3::int8 <> 0, 0, 0, 0, 0,"
		" 0, $5)",
		(struct parameters){PG_NUMBERS(node_index, epoch, applicant->alone),
				    PG_BYTES(slice_of(applicant->name), applicant->card)}));
	PQclear(pg_query(client, "INSERT INTO beats SELECT $1, 0, last_news, false FROM store",
			 (struct parameters){PG_NUMBERS(epoch)}));
	/* A crash loses the last commit's part of the count of bytes, so this is a chance to mend
	 * it. */
	pg_execute(client, "UPDATE store SET bytes = -(SELECT sum(bytes) FROM leases)"
			   " WHERE NOT EXISTS (SELECT FROM messages); COMMIT");
	*tenure = (struct tenure){
		slice_to_string(slice_of(applicant->name)), applicant->alone, (unsigned)node_index,
		.home = {charter->identity, charter->history, .epoch = (uint64_t)epoch}};
}

void tenure_give_up(const struct tenure *tenure, struct pg_client *client)
{
	end_lease(client, (int64_t)tenure->home.epoch, ANY_BEAT);
}

void tenure_free(struct tenure *tenure)
{
	free(tenure->name);
}

void tenure_verify(struct tenure *tenure, struct pg_client *client)
{
	const struct home *home = &tenure->home;
	PGresult *found = pg_query(
		client,
		"SELECT identity = $1 AND history = $2, lacks_commits OR last_epoch < $3"
		" OR (SELECT epoch < $3 OR (epoch = $3 AND commits < $4) FROM leases"
		"  WHERE name = $5::text),"
		" EXISTS (SELECT FROM leases WHERE epoch = $3 AND name = $5::text AND live) FROM "
		"store",
		(struct parameters){PG_NUMBERS((int64_t)home->identity, (int64_t)home->history,
					       (int64_t)home->epoch, (int64_t)tenure->commits),
				    PG_BYTES(slice_of(tenure->name))});

	if (!PQntuples(found)) {
		/* The client has failed. */
	} else if (!result_number(found, 0, 0)) {
		status_set(&client->failure, STATUS_WRONG_STATE,
			   "The store %s has been replaced under this broker; check that its URL "
			   "leads to the right server, and start again.",
			   client->site->label);
	} else if (result_number(found, 0, 1)) {
		refuse_as_lacking(client);
	} else if (!result_number(found, 0, 2)) {
		tenure->deposed = true;
		status_set(
			&client->failure, STATUS_WRONG_STATE,
			"This broker's lease on %s was ended while it did not answer, and another "
			"has taken its place.",
			client->site->label);
	}
	PQclear(found);
}

bool tenure_connect(struct tenure *tenure, struct pg_client *client, const char *part)
{
	pg_connect(client);
	takeover_name_connection(client, tenure->home.identity, tenure->home.epoch, part);
	pg_check_server(client);
	tenure_verify(tenure, client);
	return !pg_failed(client);
}
