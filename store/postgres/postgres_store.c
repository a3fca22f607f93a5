#include "store/postgres/postgres_store.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "store/postgres/backup.h"
#include "store/postgres/commit_counts.h"
#include "store/postgres/committer.h"
#include "store/postgres/fencing.h"
#include "store/postgres/lease_polls.h"
#include "store/postgres/reads.h"
#include "store/sqlite/offline.h"

enum {
	LONE_RENEWAL_MS = 250
};

static const char slowness[] = "PostgreSQL is slow to answer; check that its synchronous standby "
			       "is up, and look for a lock "
			       "on the store's tables, a stalled disk or a broken network.";

struct postgres_store {
	struct store_port port;
	struct lease_port lease_port;
	struct pg_shared shared;
	struct committer committer;
	struct pg_connection reader;
	struct pg_connection lease_poller;
	struct worker *writing;
	struct worker *reading;
	struct worker *polling;
	struct pg_backup backup;
	const char *server_safety_warning;

	/* Copies from `shared`, as of the last store_poll(). */
	struct status outage;
	struct status failed_takeover;

	/* A broker outside a cluster polls for itself, only to keep its lease renewed. */
	struct lease_poll renewal;
	int64_t renewal_at_ms; /* INT64_MAX during a renewal; 0 just after one */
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

static void serve_lease_polls(void *store, struct list *polls)
{
	list_each(poll, polls, struct lease_poll, link)
		lease_polls_serve(&((struct postgres_store *)store)->lease_poller, poll);
}

static void store_commit(struct store_port *port, struct batch *batch)
{
	worker_submit(store_of(port)->writing, &batch->link);
}

static void store_read(struct store_port *port, struct store_read *read)
{
	worker_submit(store_of(port)->reading, &read->link);
}

static void store_poll_leases(struct lease_port *lease_port, struct lease_poll *poll)
{
	worker_submit(CONTAINER_OF(lease_port, struct postgres_store, lease_port)->polling,
		      &poll->link);
}

static void store_back_up(struct store_port *port, struct store_backup *requester)
{
	pg_backup_start(&store_of(port)->backup, requester);
}

/* PostgreSQL's autovacuum reclaims space. */
static void store_reclaim_space(struct store_port *port)
{
	(void)port;
}

static void on_renewal(struct lease_poll *poll)
{
	lease_poll_clear(poll);
	CONTAINER_OF(poll, struct postgres_store, renewal)->renewal_at_ms = 0;
}

static void store_tick(struct store_port *port, int64_t now_ms)
{
	struct postgres_store *store = store_of(port);

	if (!store->renewal_at_ms)
		store->renewal_at_ms = now_ms + LONE_RENEWAL_MS;
	if (now_ms < store->renewal_at_ms)
		return;
	store->renewal_at_ms = INT64_MAX;
	store->renewal = (struct lease_poll){.done = on_renewal, .changelog_number = INT64_MAX};
	store_poll_leases(&store->lease_port, &store->renewal);
}

/* A lease poll is not retried, so a series of failed polls counts as one long wait. */
static int64_t store_busy_since_ms(struct store_port *port)
{
	struct postgres_store *store = store_of(port);
	const int64_t times[] = {
		worker_busy_since_ms(store->writing), worker_busy_since_ms(store->reading),
		worker_busy_since_ms(store->polling), store->shared.unrenewed_since_ms};
	int64_t earliest = INT64_MAX;

	for (size_t i = 0; i < COUNT_OF(times); i++)
		earliest = MIN(earliest, times[i]);
	return earliest;
}

/* Copies a status that is set, and returns the copy's text. Returns NULL for one that is not. */
static const char *copy_fault(struct status *copy, const struct status *original)
{
	if (!original->code)
		return NULL;
	*copy = *original;
	return copy->detail;
}

static bool copy_shared_state(struct postgres_store *store, struct status *status)
{
	struct pg_shared *shared = &store->shared;
	struct store_port *port = &store->port;

	pthread_mutex_lock(&shared->lock);

	bool failed = copy_fault(status, &shared->failure);
	const char *takeover = copy_fault(&store->failed_takeover, &shared->failed_takeover);

	port->outage = NULL;
	for (enum pg_thread thread = 0; thread < THREAD_COUNT && !port->outage; thread++)
		port->outage = copy_fault(&store->outage, &shared->outages[thread]);
	pthread_mutex_unlock(&shared->lock);
	store->lease_port.revoked = shared->lease.revoked;
	port->safety_warning = takeover ? takeover : store->server_safety_warning;
	port->space.used_bytes = (uint64_t)MAX(shared->own_bytes + shared->other_bytes, 0);
	return !failed;
}

/*
 * A thread records a failure before it hands its work back. So collect first and check second: if
 * there is no failure then, all that was collected has succeeded.
 */
static bool store_poll(struct store_port *port, struct status *status)
{
	struct postgres_store *store = store_of(port);
	struct list batches;
	struct list reads;
	struct list polls;

	list_init(&batches);
	list_init(&reads);
	list_init(&polls);
	worker_collect(store->writing, &batches);
	worker_collect(store->reading, &reads);
	worker_collect(store->polling, &polls);
	if (!copy_shared_state(store, status))
		return false;
	for (struct batch *batch; (batch = list_take(&batches, struct batch, link));)
		batch->done(batch);
	for (struct store_read *read; (read = list_take(&reads, struct store_read, link));)
		read->done(read);
	for (struct lease_poll *poll; (poll = list_take(&polls, struct lease_poll, link));)
		poll->done(poll);
	pg_backup_poll(&store->backup);
	return true;
}

static void store_close(struct store_port *port)
{
	struct postgres_store *store = store_of(port);
	struct pg_shared *shared = &store->shared;
	struct list unanswered;

	list_init(&unanswered);
	worker_stop(store->polling, &unanswered);
	worker_stop(store->reading, &unanswered);
	worker_stop(store->writing, &unanswered);
	pg_backup_cancel(&store->backup);
	lease_poll_clear(&store->renewal);
	pg_close(&store->reader.client);
	pg_close(&store->committer.connection.client);
	pg_close(&store->lease_poller.client);
	if (shared->lease.name && pg_connect(&store->lease_poller.client)) {
		PQclear(pg_query(
			&store->lease_poller.client,
			"UPDATE leases SET bytes = bytes + $2 WHERE epoch = $1 AND live",
			(struct parameters){PG_NUMBERS((int64_t)store->lease_port.epoch,
						       store->committer.unrecorded_bytes)}));
		pg_lease_release(&shared->lease, &store->lease_poller.client);
	}
	pg_close(&store->lease_poller.client);
	if (store->committer.marker_fd >= 0)
		close(store->committer.marker_fd);
	pg_lease_free(&shared->lease);
	pg_url_free(&shared->url);
	pthread_mutex_destroy(&shared->lock);
	free(store);
}

/* Refuses to start on this store if that would silently leave the broker's data behind. */
static void check_change_of_store(struct pg_client *client, const struct store_metadata *metadata,
				  const struct store_marker *last_run, const char *directory)
{
	const char *label = client->url->label;

	if (pg_failed(client) || (metadata->exists && last_run->identity == metadata->identity))
		return;
	if (last_run->identity && metadata->is_empty)
		status_set(&client->failure, STATUS_NOT_EMPTY,
			   "%s is empty, and this broker last ran on another PostgreSQL store; set "
			   "store.url back and run \"penstock store migrate --to URL\", or run "
			   "\"penstock store init\" to begin without its data.",
			   label);
	else if (!last_run->identity && sqlite_holds_data(directory))
		status_set(&client->failure, STATUS_NOT_EMPTY,
			   "The SQLite store in %s holds data that %s lacks; run \"penstock store "
			   "migrate --to URL\" to copy it, or \"penstock store init\" to go on "
			   "without it.",
			   directory, label);
}

/* While a standby waits, the store can be restored, or be found to lack commits. */
static void check_after_waiting(struct pg_client *client, struct store_metadata *metadata,
				const struct store_marker *last_run)
{
	*metadata = pg_read_metadata(client);
	pg_lease_check_marker(client, metadata, last_run);
}

static bool take_lease(struct postgres_store *store, const struct store_options *options,
		       struct status *status)
{
	struct pg_shared *shared = &store->shared;
	struct store_marker last_run = marker_read(options->directory);
	struct pg_client client = {.url = &shared->url};
	struct pg_lease lease = {0};

	pg_connect(&client);
	store->port.safety_warning = store->server_safety_warning = pg_check_server(&client);

	struct store_metadata metadata = pg_read_metadata(&client);

	check_change_of_store(&client, &metadata, &last_run, options->directory);
	if (!metadata.exists) {
		pg_create_schema(&client);
		metadata = pg_read_metadata(&client);
	}
	pg_upgrade_schema(&client);
	pg_add_tables(&client);
	pg_lease_check_marker(&client, &metadata, &last_run);
	pg_lease_end_stale(&client, &options->lease_request, &metadata, &last_run);
	if (options->lease_request.stop_waiting)
		check_after_waiting(&client, &metadata, &last_run);
	if (!options->lease_request.alone)
		fencing_check_rights(&client, metadata.identity);
	pg_lease_acquire(&lease, &client, &options->lease_request, &metadata);
	pg_raise_format(&client);
	shared->other_bytes = pg_query_number(
		&client,
		"SELECT (bytes + (SELECT sum(bytes) FROM " COUNTED_LEASES "))::int8 FROM store",
		PG_NONE);
	pg_close(&client);
	if (!pg_report(&client, status)) {
		pg_lease_free(&lease);
		return false;
	}
	shared->lease = lease;
	store->lease_port = (struct lease_port){.poll = store_poll_leases,
						.epoch = lease.marker.epoch,
						.node_index = lease.node_index};
	memcpy(store->lease_port.secret, metadata.secret, sizeof(metadata.secret));
	store->port.secret =
		(struct slice){store->lease_port.secret, sizeof(store->lease_port.secret)};
	store->committer.marker_fd = marker_open(options->directory, &lease.marker, status);
	return store->committer.marker_fd >= 0;
}

static bool start_threads(struct postgres_store *store, int wake_fd, struct status *status)
{
	/* Group commit: the writer takes all waiting batches as one commit. */
	struct worker_spec writing = {.name = "store writer",
				      .wake_fd = wake_fd,
				      .takes_batches = true,
				      .work = write_batches,
				      .context = store};
	struct worker_spec reading = {.name = "store reader",
				      .wake_fd = wake_fd,
				      .takes_batches = false,
				      .work = serve_reads,
				      .context = store};
	struct worker_spec polling = {.name = "store lease",
				      .wake_fd = wake_fd,
				      .takes_batches = false,
				      .work = serve_lease_polls,
				      .context = store};

	return (store->writing = worker_start(&writing, status)) &&
	       (store->reading = worker_start(&reading, status)) &&
	       (store->polling = worker_start(&polling, status));
}

struct store_port *postgres_store_open(const struct store_options *options, struct status *status)
{
	struct postgres_store *store = NEW(struct postgres_store);
	struct pg_shared *shared = &store->shared;
	bool alone = options->lease_request.alone;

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
	shared->wake_fd = options->wake_fd;
	shared->unrenewed_since_ms = INT64_MAX;
	pthread_mutex_init(&shared->lock, NULL);
	committer_init(&store->committer, shared, -1);
	store->reader = reads_connection(shared);
	store->lease_poller = lease_polls_connection(shared);
	pg_backup_init(&store->backup, &shared->url, options->directory, options->wake_fd);
	if (pg_url_parse(&shared->url, options->url, status) &&
	    take_lease(store, options, status) && start_threads(store, options->wake_fd, status))
		return &store->port;
	store_close(&store->port);
	return NULL;
}
