#include "store/postgres/committer.h"

#include <string.h>

#include "store/postgres/changelog.h"
#include "store/postgres/coalesce.h"
#include "store/postgres/commit_counts.h"
#include "store/postgres/fencing.h"

struct commit_group {
	struct committer *committer;
	struct list batches;
	bool in_doubt; /* an earlier attempt may have committed */
	bool refused;
	int64_t sums[2];
};

void committer_init(struct committer *committer, struct pg_shared *shared, int marker_fd)
{
	*committer = (struct committer){.connection = {.client.url = &shared->url,
						       .shared = shared,
						       .thread = THREAD_WRITER,
						       .prepare = bulk_prepare},
					.marker_fd = marker_fd,
					.stored = NO_ID_BOUNDS};
}

/*
 * The UPDATE waits for the earlier attempt's lock on the lease. It also makes the COMMIT wait for
 * synchronous standbys, as that attempt would have.
 */
static bool was_committed(struct pg_connection *connection, struct commit_group *group)
{
	const struct store_marker *marker = &connection->shared->lease.marker;
	struct pg_client *client = &connection->client;
	struct parameters epoch = {PG_NUMBERS((int64_t)marker->epoch)};

	pg_execute(client, "BEGIN");
	PQclear(pg_query(client, "UPDATE leases SET live = live WHERE epoch = $1", epoch));

	PGresult *found = pg_query(
		client, "SELECT commits, news FROM " COUNTED_LEASES " WHERE epoch = $1", epoch);
	bool happened = PQntuples(found) && (uint64_t)result_number(found, 0, 0) > marker->commits;

	if (happened)
		group->sums[SUM_CHANGELOG_NUMBER] = result_number(found, 0, 1);
	PQclear(found);
	pg_execute(client, "COMMIT");
	return happened;
}

static void send_changelog(struct pg_client *client, struct commit_group *group,
			   const struct store_marker *marker, bool raises_fence_counter)
{
	struct pg_array epochs = {0};
	struct pg_array fence_counters = {0};
	struct buffer changelog = {0};

	list_each(batch, &group->batches, struct batch, link) {
		changelog_encode(batch, &changelog);
		array_each(fence, &batch->fences) {
			pg_array_add_number(&epochs, (int64_t)fence->epoch);
			pg_array_add_number(&fence_counters, (int64_t)fence->fence_counter);
		}
	}
	if (changelog.length || epochs.count || raises_fence_counter)
		pg_send(client, STATEMENT_PUBLISH,
			(struct parameters){
				PG_NUMBERS((int64_t)marker->epoch, (int64_t)marker->commits + 1),
				PG_BYTES(buffer_slice(&changelog), pg_array_slice(&epochs),
					 pg_array_slice(&fence_counters))});
	pg_array_clear(&epochs);
	pg_array_clear(&fence_counters);
	buffer_free(&changelog);
}

static void find_id_bounds(struct pg_client *client, struct id_bounds *stored)
{
	PGresult *found = pg_query(
		client, "SELECT (SELECT max(id) FROM messages), (SELECT max(id) FROM entries)",
		PG_NONE);

	if (found)
		*stored = (struct id_bounds){.message = (uint64_t)result_number(found, 0, 0),
					     .entry = (uint64_t)result_number(found, 0, 1)};
	PQclear(found);
}

/* The bounds rise even if the commit fails, since it may have happened all the same. */
static void send_changes(struct commit_group *group, uint64_t epoch)
{
	struct committer *committer = group->committer;
	struct bulk_writer bulk = {.client = &committer->connection.client,
				   .stored = committer->stored,
				   .added = committer->stored};

	coalesce_batches(&bulk, &group->batches, epoch);
	bulk_flush(&bulk);
	committer->stored = bulk.added;
}

static void send_group(struct pg_connection *connection, struct commit_group *group)
{
	const struct pg_lease *lease = &connection->shared->lease;
	int64_t fence_counter_step = 0;

	if (lease->alone && group->committer->stored.entry == UINT64_MAX)
		find_id_bounds(&connection->client, &group->committer->stored);
	list_each(batch, &group->batches, struct batch, link)
		fence_counter_step += batch->raises_fence_counter;
	pg_send(&connection->client, STATEMENT_BEGIN_COMMIT,
		(struct parameters){
			PG_NUMBERS((int64_t)lease->marker.epoch, (int64_t)lease->marker.commits + 1,
				   group->committer->unrecorded_bytes, fence_counter_step),
			PG_BYTES(slice_of(lease->name))});
	send_changes(group, lease->marker.epoch);
	if (!lease->alone)
		send_changelog(&connection->client, group, &lease->marker, fence_counter_step);
	memset(group->sums, 0, sizeof(group->sums));
	pg_finish(&connection->client, group->sums);
}

static void attempt(struct pg_connection *connection, void *context)
{
	struct pg_client *client = &connection->client;
	struct commit_group *group = context;

	*client->warning = '\0';
	if (!group->in_doubt || !was_committed(connection, group))
		send_group(connection, group);
	group->in_doubt = true;
	group->refused = strcmp(client->sqlstate, SQLSTATE_FENCED) == 0;
	if (group->refused)
		pg_clear_error(client);
	/* Reconnect, which verifies the lease and so finds the cause. */
	if (strcmp(client->sqlstate, SQLSTATE_OUT_OF_TURN) == 0)
		status_set(&client->failure, STATUS_UNAVAILABLE, "it expects another commit");
	/*
	 * If its wait for a standby is cancelled, a commit succeeds with only a warning. Retry, so
	 * that nothing is confirmed before the standby has it.
	 */
	if (*client->warning && !pg_failed(client))
		status_set(&client->failure, STATUS_UNAVAILABLE, "%s", client->warning);
}

static bool commit_one_group(struct commit_group *group)
{
	struct committer *committer = group->committer;
	struct pg_shared *shared = committer->connection.shared;

	if (!pg_connection_retry(&committer->connection, attempt, group))
		return false;
	list_each(batch, &group->batches, struct batch, link) {
		batch->refused = group->refused;
		batch->changelog_number =
			group->refused ? 0 : (uint64_t)group->sums[SUM_CHANGELOG_NUMBER];
	}
	if (group->refused)
		return true;
	committer->unrecorded_bytes = group->sums[SUM_GROWTH_BYTES];
	shared->own_bytes += committer->unrecorded_bytes;
	shared->lease.commits = ++shared->lease.marker.commits;
	marker_update(committer->marker_fd, &shared->lease.marker);
	return true;
}

/* A batch with fences may be refused, so it forms a group by itself. */
static void take_group(struct list *batches, struct list *group)
{
	list_each(batch, batches, struct batch, link) {
		if (batch->fences.count && !list_empty(group))
			return;
		list_move_last(group, &batch->link);
		if (batch->fences.count)
			return;
	}
}

void committer_commit(struct committer *committer, struct list *batches)
{
	struct list done;

	list_init(&done);
	for (bool succeeded = true; succeeded && !list_empty(batches);) {
		struct commit_group group = {.committer = committer};

		list_init(&group.batches);
		take_group(batches, &group.batches);
		succeeded = commit_one_group(&group);
		list_append_all(&done, &group.batches);
	}
	list_append_all(batches, &done);
}
