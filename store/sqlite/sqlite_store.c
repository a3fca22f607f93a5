#include "store/sqlite/sqlite_store.h"

#include <stdatomic.h>
#include <unistd.h>

#include "os/worker.h"
#include "store/sqlite/backup.h"
#include "store/sqlite/fetcher.h"
#include "store/sqlite/reserve.h"
#include "store/sqlite/tender.h"

enum {
	/* On a disk that is still full without the reserve. */
	RETRY_SECONDS = 60,
	/* The reserve has to do for folding both segments, and for a checkpoint of the whole log.
	 */
	RESERVE_PER_SEGMENT = 8,
	/* Folding stands still during one, so they are kept short. */
	CHECKPOINTS_PER_SEGMENT = 4,
};

static const char slowness[] =
	"The store's disk is slow to answer; check the disk, its free space and the kernel's log.";

struct sqlite_store {
	struct store_port port;
	struct intake *intake;
	struct fetcher *fetcher;
	struct worker *writing;
	struct worker *reading;
	struct tender *tender;
	struct backup backup;
	struct reserve reserve;

	struct status read_failure; /* written once, before the flag is set */
	atomic_bool read_failed;
};

static struct sqlite_store *store_of(struct store_port *port)
{
	return CONTAINER_OF(port, struct sqlite_store, port);
}

static bool make_room(void *context, unsigned retries)
{
	struct sqlite_store *store = context;

	reserve_release(&store->reserve);
	sleep(retries > 0);
	return retries <= RETRY_SECONDS;
}

static void keep_reserve(struct sqlite_store *store)
{
	struct intake_state state;

	if (!reserve_is_due(&store->reserve) || !intake_look(store->intake, &state, NULL))
		return;
	uint64_t bytes =
		reserve_take(&store->reserve, state.space.free_bytes) / RESERVE_PER_SEGMENT;

	if (bytes)
		intake_limit(store->intake, bytes, bytes / CHECKPOINTS_PER_SEGMENT);
}

static void write_batches(void *context, struct list *batches)
{
	struct sqlite_store *store = context;
	struct link *step = &store->backup.step.link;
	bool steps = false;

	list_each(batch, batches, struct batch, link)
		steps |= &batch->link == step;
	if (steps) {
		link_remove(step);
		backup_take_step(&store->backup);
	}
	if (!list_empty(batches) && intake_commit(store->intake, batches))
		keep_reserve(store);
	if (steps)
		list_append(batches, step);
}

static void serve_reads(void *context, struct list *reads)
{
	struct sqlite_store *store = context;

	list_each(read, reads, struct store_read, link)
		if (!store->read_failed &&
		    !fetcher_serve(store->fetcher, read, &store->read_failure))
			store->read_failed = true;
}

static void store_commit(struct store_port *port, struct batch *batch)
{
	worker_submit(store_of(port)->writing, &batch->link);
}

static void store_read(struct store_port *port, struct store_read *read)
{
	worker_submit(store_of(port)->reading, &read->link);
}

static void store_back_up(struct store_port *port, struct store_backup *asker)
{
	backup_start(&store_of(port)->backup, asker);
}

/* A backup copies whole pages, with whatever lies in their unused parts. */
static void rewrite_records(void *context, struct database *database)
{
	(void)context;
	database_execute(database, "PRAGMA secure_delete = ON; PRAGMA temp_store = MEMORY; BEGIN;"
				   "CREATE TEMP TABLE kept AS SELECT * FROM records;"
				   "DELETE FROM records;"
				   "INSERT INTO records SELECT * FROM kept;"
				   "DROP TABLE kept;"
				   "COMMIT; PRAGMA secure_delete = OFF; PRAGMA incremental_vacuum;"
				   "PRAGMA wal_checkpoint(TRUNCATE);");
}

static void store_erase_old_records(struct store_port *port)
{
	intake_with_tables(store_of(port)->intake, rewrite_records, NULL);
}

static void store_reclaim_space(struct store_port *port)
{
	tender_urge(store_of(port)->tender);
}

static int64_t store_busy_since_ms(struct store_port *port)
{
	int64_t writing_ms = worker_busy_since_ms(store_of(port)->writing);
	int64_t reading_ms = worker_busy_since_ms(store_of(port)->reading);

	return MIN(writing_ms, reading_ms);
}

/* A failure is noted before its work comes back, so what is collected first and then passes is
 * done. */
static bool store_poll(struct store_port *port, struct status *status)
{
	struct sqlite_store *store = store_of(port);
	struct intake_state state;
	struct list batches;
	struct list reads;

	list_init(&batches);
	list_init(&reads);
	worker_collect(store->writing, &batches);
	worker_collect(store->reading, &reads);
	if (!intake_look(store->intake, &state, status))
		return false;
	if (store->read_failed) {
		*status = store->read_failure;
		return false;
	}
	port->space = state.space;
	port->safety_warning = reserve_fault(&store->reserve);
	tender_poll(store->tender, &state);
	for (struct batch *batch; (batch = list_take(&batches, struct batch, link));)
		batch->done(batch);
	for (struct store_read *read; (read = list_take(&reads, struct store_read, link));)
		read->done(read);
	return true;
}

static void store_close(struct store_port *port)
{
	struct sqlite_store *store = store_of(port);
	struct list unanswered;

	list_init(&unanswered);
	worker_stop(store->reading, &unanswered);
	worker_stop(store->writing, &unanswered);
	tender_stop(store->tender);
	backup_cancel(&store->backup);
	assert(list_empty(&unanswered));
	/* The intake goes last, so that SQLite can fold its log into the database. */
	fetcher_close(store->fetcher);
	reserve_release(&store->reserve);
	intake_close(store->intake);
	free(store);
}

static bool start(struct sqlite_store *store, const char *directory, int wake_fd,
		  struct status *status)
{
	/* Group commit: the writer takes all that is waiting, and what comes meanwhile is next. */
	struct worker_spec writing = {"store writer", wake_fd, true, write_batches, store};
	struct worker_spec reading = {"store reader", wake_fd, false, serve_reads, store};

	return (store->intake = intake_open(&(struct intake_options){directory, make_room, store},
					    status)) &&
	       (store->fetcher = fetcher_open(directory, store->intake, status)) &&
	       (store->writing = worker_start(&writing, status)) &&
	       (store->reading = worker_start(&reading, status)) &&
	       (store->tender = tender_start(store->intake, wake_fd, status));
}

struct store_port *sqlite_store_open(const char *directory, int wake_fd, struct status *status)
{
	struct sqlite_store *store = NEW(struct sqlite_store);

	/* Otherwise every allocation takes a lock that all threads share. */
	sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);

	store->port = (struct store_port){.commit = store_commit,
					  .read = store_read,
					  .back_up = store_back_up,
					  .reclaim_space = store_reclaim_space,
					  .erase_old_records = store_erase_old_records,
					  .poll = store_poll,
					  .close = store_close,
					  .busy_since_ms = store_busy_since_ms,
					  .slowness = slowness};
	reserve_open(&store->reserve, directory);
	if (start(store, directory, wake_fd, status)) {
		backup_init(&store->backup, &store->port, store->intake, directory);
		return &store->port;
	}
	store_close(&store->port);
	return NULL;
}
