#include "store/postgres/postgres_store.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "store/postgres/committer.h"
#include "store/postgres/looks.h"
#include "store/postgres/reads.h"
#include "store/postgres/snapshot.h"
#include "store/postgres/takeover.h"
#include "store/sqlite/offline.h"

enum {
	LONE_BEAT_MS = 250
};

static const char slowness[] = "PostgreSQL is slow to answer; check that its synchronous standby "
			       "is up, and look for a lock "
			       "on the store's tables, a stalled disk or a broken network.";

struct postgres_store {
	struct store_port port;
	struct lease_port lease_port;
	struct station station;
	struct committer committer;
	struct tether reader;
	struct tether looker;
	struct worker *writing;
	struct worker *reading;
	struct worker *looking;
	struct snapshot snapshot;
	const char *server_safety_warning;

	/* The station's, as of the last poll. */
	struct status outage;
	struct status failed_takeover;

	/* A broker that runs alone renews its lease only to show that it is there. */
	struct lease_poll beat;
	int64_t beat_at_ms; /* INT64_MAX while it is under way */
};

static struct postgres_store *store_of(struct store_port *port)
{
	return CONTAINER_OF(port, struct postgres_store, port);
}

static void write_batches(void *store, struct list *batches)
{
	committer_commit(&((struct postgres_store *)store)->committer, batches);
}

static void serve_reads(void *store, struct list *reads)
{
	list_each(read, reads, struct store_read, link)
		reads_serve(&((struct postgres_store *)store)->reader, read);
}

static void serve_looks(void *store, struct list *looks)
{
	list_each(look, looks, struct lease_poll, link)
		looks_serve(&((struct postgres_store *)store)->looker, look);
}

static void store_commit(struct store_port *port, struct batch *batch)
{
	worker_submit(store_of(port)->writing, &batch->link);
}

static void store_read(struct store_port *port, struct store_read *read)
{
	worker_submit(store_of(port)->reading, &read->link);
}

static void store_look(struct lease_port *lease_port, struct lease_poll *look)
{
	worker_submit(CONTAINER_OF(lease_port, struct postgres_store, lease_port)->looking,
		      &look->link);
}

static void store_back_up(struct store_port *port, struct store_backup *asker)
{
	snapshot_start(&store_of(port)->snapshot, asker);
}

/* The server does that by itself. */
static void store_reclaim_space(struct store_port *port)
{
	(void)port;
}

static void on_beat(struct lease_poll *look)
{
	lease_poll_clear(look);
	CONTAINER_OF(look, struct postgres_store, beat)->beat_at_ms = 0;
}

static void store_tick(struct store_port *port, int64_t now_ms)
{
	struct postgres_store *store = store_of(port);

	if (!store->beat_at_ms)
		store->beat_at_ms = now_ms + LONE_BEAT_MS;
	if (now_ms < store->beat_at_ms)
		return;
	store->beat_at_ms = INT64_MAX;
	store->beat = (struct lease_poll){.done = on_beat, .changelog_number = INT64_MAX};
	store_look(&store->lease_port, &store->beat);
}

/* Each look at the leases is tried only once, so a series of failed ones counts as one wait. */
static int64_t store_busy_since_ms(struct store_port *port)
{
	struct postgres_store *store = store_of(port);
	const int64_t times[] = {
		worker_busy_since_ms(store->writing), worker_busy_since_ms(store->reading),
		worker_busy_since_ms(store->looking), store->station.unrenewed_since_ms};
	int64_t earliest = INT64_MAX;

	for (size_t i = 0; i < COUNT_OF(times); i++)
		earliest = MIN(earliest, times[i]);
	return earliest;
}

/* Gives the copy's sentence, or NULL. A status is large, so one without a fault is not copied. */
static const char *copy_fault(struct status *copy, const struct status *original)
{
	if (!original->code)
		return NULL;
	*copy = *original;
	return copy->detail;
}

static bool review(struct postgres_store *store, struct status *status)
{
	struct station *station = &store->station;
	struct store_port *port = &store->port;

	pthread_mutex_lock(&station->lock);

	bool failed = copy_fault(status, &station->failure);
	const char *takeover = copy_fault(&store->failed_takeover, &station->failed_takeover);

	port->outage = NULL;
	for (enum station_part part = 0; part < PART_COUNT && !port->outage; part++)
		port->outage = copy_fault(&store->outage, &station->outages[part]);
	pthread_mutex_unlock(&station->lock);
	store->lease_port.revoked = station->tenure.deposed;
	port->safety_warning = takeover ? takeover : store->server_safety_warning;
	port->space.used_bytes = (uint64_t)MAX(station->own_bytes + station->other_bytes, 0);
	return !failed;
}

/* A failure is noted before its work comes back, so what is collected first and then passes is
 * done. */
static bool store_poll(struct store_port *port, struct status *status)
{
	struct postgres_store *store = store_of(port);
	struct list batches;
	struct list reads;
	struct list looks;

	list_init(&batches);
	list_init(&reads);
	list_init(&looks);
	worker_collect(store->writing, &batches);
	worker_collect(store->reading, &reads);
	worker_collect(store->looking, &looks);
	if (!review(store, status))
		return false;
	for (struct batch *batch; (batch = list_take(&batches, struct batch, link));)
		batch->done(batch);
	for (struct store_read *read; (read = list_take(&reads, struct store_read, link));)
		read->done(read);
	for (struct lease_poll *look; (look = list_take(&looks, struct lease_poll, link));)
		look->done(look);
	snapshot_poll(&store->snapshot);
	return true;
}

static void store_close(struct store_port *port)
{
	struct postgres_store *store = store_of(port);
	struct station *station = &store->station;
	struct list unanswered;

	list_init(&unanswered);
	worker_stop(store->looking, &unanswered);
	worker_stop(store->reading, &unanswered);
	worker_stop(store->writing, &unanswered);
	snapshot_cancel(&store->snapshot);
	lease_poll_clear(&store->beat);
	pg_close(&store->reader.client);
	pg_close(&store->committer.tether.client);
	pg_close(&store->looker.client);
	if (station->tenure.name && pg_connect(&store->looker.client)) {
		PQclear(pg_query(&store->looker.client,
				 "UPDATE leases SET bytes = bytes + $2 WHERE epoch = $1 AND live",
				 (struct parameters){PG_NUMBERS((int64_t)store->lease_port.epoch,
								store->committer.untold_bytes)}));
		tenure_give_up(&station->tenure, &store->looker.client);
	}
	pg_close(&store->looker.client);
	if (store->committer.home_fd >= 0)
		close(store->committer.home_fd);
	tenure_free(&station->tenure);
	site_free(&station->site);
	pthread_mutex_destroy(&station->lock);
	free(store);
}

static void check_change_of_store(struct pg_client *client, const struct charter *charter,
				  const struct home *before, const char *directory)
{
	const char *label = client->site->label;

	if (pg_failed(client) || (charter->exists && before->identity == charter->identity))
		return;
	if (before->identity && charter->is_empty)
		status_set(&client->failure, STATUS_NOT_EMPTY,
			   "%s is empty, and this broker last ran on another PostgreSQL store; set "
			   "store.url back and run \"penstock store migrate --to URL\", or run "
			   "\"penstock store init\" to begin without its data.",
			   label);
	else if (!before->identity && sqlite_holds_data(directory))
		status_set(&client->failure, STATUS_NOT_EMPTY,
			   "The SQLite store in %s holds data that %s lacks; run \"penstock store "
			   "migrate --to URL\" to copy it, or \"penstock store init\" to go on "
			   "without it.",
			   directory, label);
}

static bool take_lease(struct postgres_store *store, const struct postgres_options *options,
		       struct status *status)
{
	struct station *station = &store->station;
	struct home before = home_read(options->directory);
	struct pg_client client = {.site = &station->site};
	struct tenure tenure = {0};

	pg_connect(&client);
	store->port.safety_warning = store->server_safety_warning = pg_check_server(&client);

	struct charter charter = pg_read_charter(&client);

	check_change_of_store(&client, &charter, &before, options->directory);
	if (!charter.exists) {
		pg_create_schema(&client);
		charter = pg_read_charter(&client);
	}
	pg_upgrade_schema(&client);
	tenure_check_home(&client, &charter, &before);
	tenure_clear_way(&client, &options->applicant, &charter, &before);
	if (!options->applicant.alone)
		takeover_check_rights(&client, charter.identity);
	tenure_take(&tenure, &client, &options->applicant, &charter);
	pg_raise_format(&client);
	station->other_bytes = pg_query_number(
		&client, "SELECT (bytes + (SELECT sum(bytes) FROM leases))::int8 FROM store",
		PG_NONE);
	pg_close(&client);
	if (!pg_tell(&client, status)) {
		tenure_free(&tenure);
		return false;
	}
	station->tenure = tenure;
	store->lease_port =
		(struct lease_port){store_look, tenure.home.epoch, .node_index = tenure.node_index};
	memcpy(store->lease_port.secret, charter.secret, sizeof(charter.secret));
	store->port.secret =
		(struct slice){store->lease_port.secret, sizeof(store->lease_port.secret)};
	store->committer.home_fd = home_open(options->directory, &tenure.home, status);
	return store->committer.home_fd >= 0;
}

static bool start_threads(struct postgres_store *store, int wake_fd, struct status *status)
{
	/* Group commit: the writer takes all that is waiting, and what comes meanwhile is next. */
	struct worker_spec writing = {"store writer", wake_fd, true, write_batches, store};
	struct worker_spec reading = {"store reader", wake_fd, false, serve_reads, store};
	struct worker_spec looking = {"store ledger", wake_fd, false, serve_looks, store};

	return (store->writing = worker_start(&writing, status)) &&
	       (store->reading = worker_start(&reading, status)) &&
	       (store->looking = worker_start(&looking, status));
}

struct store_port *postgres_store_open(const struct postgres_options *options,
				       struct status *status)
{
	struct postgres_store *store = NEW(struct postgres_store);
	struct station *station = &store->station;
	bool alone = options->applicant.alone;

	store->port = (struct store_port){.commit = store_commit,
					  .read = store_read,
					  .back_up = store_back_up,
					  .reclaim_space = store_reclaim_space,
					  .poll = store_poll,
					  .close = store_close,
					  .tick = alone ? store_tick : NULL,
					  .busy_since_ms = store_busy_since_ms,
					  .slowness = slowness,
					  .lease_port = alone ? NULL : &store->lease_port,
					  .space.free_bytes = UINT64_MAX};
	station->wake_fd = options->wake_fd;
	station->unrenewed_since_ms = INT64_MAX;
	pthread_mutex_init(&station->lock, NULL);
	committer_init(&store->committer, station, -1);
	store->reader = reads_tether(station);
	store->looker = looks_tether(station);
	snapshot_init(&store->snapshot, &station->site, options->directory, options->wake_fd);
	if (site_parse(&station->site, options->url, status) &&
	    take_lease(store, options, status) && start_threads(store, options->wake_fd, status))
		return &store->port;
	store_close(&store->port);
	return NULL;
}
