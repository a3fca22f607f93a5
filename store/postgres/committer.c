#include "store/postgres/committer.h"

#include <string.h>

#include "store/postgres/netting.h"
#include "store/postgres/news.h"

struct group {
	struct committer *committer;
	struct list batches;
	bool in_doubt; /* it has been sent before */
	bool refused;
	int64_t sums[2];
};

void committer_init(struct committer *committer, struct station *station, int home_fd)
{
	*committer =
		(struct committer){{{.site = &station->site}, station, PART_WRITER, sheets_prepare},
				   .home_fd = home_fd};
}

/* It writes, so it waits for the earlier attempt, and then for the standbys as that would have. */
static bool has_happened(struct tether *tether, struct group *group)
{
	const struct home *home = &tether->station->tenure.home;
	PGresult *found = pg_query(
		&tether->client,
		"UPDATE leases SET commits = commits WHERE epoch = $1 RETURNING commits, news",
		(struct parameters){PG_NUMBERS((int64_t)home->epoch)});
	bool happened = PQntuples(found) && (uint64_t)result_number(found, 0, 0) > home->commits;

	if (happened)
		group->sums[SUM_NEWS_NUMBER] = result_number(found, 0, 1);
	PQclear(found);
	return happened;
}

static void send_news(struct pg_client *client, struct group *group, uint64_t epoch,
		      bool raises_fence_counter)
{
	struct column epochs = {0};
	struct column gates = {0};
	struct buffer news = {0};

	list_each(batch, &group->batches, struct batch, link) {
		news_encode(batch, &news);
		array_each(fence, &batch->fences) {
			column_add_number(&epochs, (int64_t)fence->epoch);
			column_add_number(&gates, (int64_t)fence->fence_counter);
		}
	}
	if (news.length || epochs.count || raises_fence_counter)
		pg_send(client, STATEMENT_PUBLISH,
			(struct parameters){PG_NUMBERS((int64_t)epoch),
					    PG_BYTES(buffer_slice(&news), column_slice(&epochs),
						     column_slice(&gates))});
	column_clear(&epochs);
	column_clear(&gates);
	buffer_free(&news);
}

static void send_group(struct tether *tether, struct group *group)
{
	const struct tenure *tenure = &tether->station->tenure;
	struct sheets sheets = {.client = &tether->client};
	int64_t fence_counter_step = 0;

	list_each(batch, &group->batches, struct batch, link)
		fence_counter_step += batch->raises_fence_counter;
	pg_send(&tether->client, STATEMENT_BEGIN_COMMIT,
		(struct parameters){PG_NUMBERS((int64_t)tenure->home.epoch,
					       (int64_t)tenure->home.commits + 1,
					       group->committer->untold_bytes, fence_counter_step),
				    PG_BYTES(slice_of(tenure->name))});
	netting_add(&sheets, &group->batches, tenure->home.epoch);
	sheets_send(&sheets);
	if (!tenure->alone)
		send_news(&tether->client, group, tenure->home.epoch, fence_counter_step);
	memset(group->sums, 0, sizeof(group->sums));
	pg_finish(&tether->client, group->sums);
}

static void attempt(struct tether *tether, void *context)
{
	struct pg_client *client = &tether->client;
	struct group *group = context;

	*client->warning = '\0';
	if (!group->in_doubt || !has_happened(tether, group))
		send_group(tether, group);
	group->in_doubt = true;
	group->refused = strcmp(client->sqlstate, SQLSTATE_FENCED) == 0;
	if (group->refused)
		pg_forgive(client);
	/* The next connection finds out what has become of the lease. */
	if (strcmp(client->sqlstate, SQLSTATE_OUT_OF_TURN) == 0)
		status_set(&client->failure, STATUS_UNAVAILABLE, "it expects another commit");
	/* A commit whose wait for a standby is cancelled succeeds, with only a warning. */
	if (*client->warning && !pg_failed(client))
		status_set(&client->failure, STATUS_UNAVAILABLE, "%s", client->warning);
}

static bool commit_group(struct group *group)
{
	struct committer *committer = group->committer;
	struct station *station = committer->tether.station;

	if (!tether_insist(&committer->tether, attempt, group))
		return false;
	list_each(batch, &group->batches, struct batch, link) {
		batch->refused = group->refused;
		batch->changelog_number =
			group->refused ? 0 : (uint64_t)group->sums[SUM_NEWS_NUMBER];
	}
	if (group->refused)
		return true;
	committer->untold_bytes = group->sums[SUM_GROWTH_BYTES];
	station->own_bytes += committer->untold_bytes;
	station->tenure.commits = ++station->tenure.home.commits;
	home_update(committer->home_fd, &station->tenure.home);
	return true;
}

/* A batch that may be refused is a group by itself. */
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
	for (bool well = true; well && !list_empty(batches);) {
		struct group group = {.committer = committer};

		list_init(&group.batches);
		take_group(batches, &group.batches);
		well = commit_group(&group);
		list_append_all(&done, &group.batches);
	}
	list_append_all(batches, &done);
}
