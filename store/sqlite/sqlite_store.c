#include "store/sqlite/sqlite_store.h"

#include <stdatomic.h>
#include <unistd.h>

#include "os/worker.h"
#include "store/sqlite/backup.h"
#include "store/sqlite/log/checkpointer.h"
#include "store/sqlite/reserve.h"
#include "store/sqlite/table_reader.h"

enum {
	/* How long to retry on a disk that is still full after releasing the reserve. */
	RETRY_SECONDS = 60,
	/* The reserve must suffice to apply both segments and checkpoint the whole WAL. */
	RESERVE_PER_SEGMENT = 8,
	/* A WAL checkpoint stalls applying, so checkpoints are kept small. */
	CHECKPOINTS_PER_SEGMENT = 4,
};

static const char slowness[] =
	"The store's disk is slow to answer; check the disk, its free space and the kernel's log.";

struct sqlite_store {
	struct store_port port;
	struct commit_log *commit_log;
	struct table_reader *reader;
	struct worker *writing;
	struct worker *reading;
	struct checkpointer *checkpointer;
	struct backup backup;
	struct reserve reserve;

	struct status read_failure; /* written once, before `read_failed` is set */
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
	struct commit_log_state state;

	if (!reserve_is_due(&store->reserve) ||
	    !commit_log_get_state(store->commit_log, &state, NULL))
		return;
	uint64_t bytes =
		reserve_take(&store->reserve, state.space.free_bytes) / RESERVE_PER_SEGMENT;

	if (bytes)
		commit_log_set_limits(store->commit_log, bytes, bytes / CHECKPOINTS_PER_SEGMENT);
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
	if (!list_empty(batches) && commit_log_append(store->commit_log, batches))
		keep_reserve(store);
	if (steps)
		list_append(batches, step);
}

static void serve_reads(void *context, struct list *reads)
{
	struct sqlite_store *store = context;

	list_each(read, reads, struct store_read, link)
		if (!store->read_failed &&
		    !table_reader_serve(store->reader, read, &store->read_failure))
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

static void store_back_up(struct store_port *port, struct store_backup *requester)
{
	backup_start(&store_of(port)->backup, requester);
}

/* Rewrites the table to erase old records: a backup copies whole pages, unused parts included. */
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
	commit_log_with_tables(store_of(port)->commit_log, rewrite_records, NULL);
}

static void store_reclaim_space(struct store_port *port)
{
	checkpointer_request_shrink(store_of(port)->checkpointer);
}

static int64_t store_busy_since_ms(struct store_port *port)
{
	int64_t writing_ms = worker_busy_since_ms(store_of(port)->writing);
	int64_t reading_ms = worker_busy_since_ms(store_of(port)->reading);

	return MIN(writing_ms, reading_ms);
}

/*
 * A thread records a failure before it hands its work back. So collect first and check second: if
 * there is no failure then, all that was collected has succeeded.
 */
static bool store_poll(struct store_port *port, struct status *status)
{
	struct sqlite_store *store = store_of(port);
	struct commit_log_state state;
	struct list batches;
	struct list reads;

	list_init(&batches);
	list_init(&reads);
	worker_collect(store->writing, &batches);
	worker_collect(store->reading, &reads);
	if (!commit_log_get_state(store->commit_log, &state, status))
		return false;
	if (store->read_failed) {
		*status = store->read_failure;
		return false;
	}
	port->space = state.space;
	port->safety_warning = reserve_fault(&store->reserve);
	checkpointer_poll(store->checkpointer, &state);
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
	checkpointer_stop(store->checkpointer);
	backup_cancel(&store->backup);
	assert(list_empty(&unanswered));
	/* The writing connection closes last, so that SQLite checkpoints and removes its WAL. */
	table_reader_close(store->reader);
	reserve_release(&store->reserve);
	commit_log_close(store->commit_log);
	free(store);
}

static bool start(struct sqlite_store *store, const char *directory, int wake_fd,
		  struct status *status)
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

	return (store->commit_log = commit_log_open(
			&(struct commit_log_options){
				.directory = directory, .make_room = make_room, .context = store},
			status)) &&
	       (store->reader = table_reader_open(directory, store->commit_log, status)) &&
	       (store->writing = worker_start(&writing, status)) &&
	       (store->reading = worker_start(&reading, status)) &&
	       (store->checkpointer = checkpointer_start(store->commit_log, wake_fd, status));
}

struct store_port *sqlite_store_open(const char *directory, int wake_fd, struct status *status)
{
	struct sqlite_store *store = NEW(struct sqlite_store);

	/* With memory statistics on, every allocation in SQLite takes a global lock. */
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
		backup_init(&store->backup, &store->port, store->commit_log, directory);
		return &store->port;
	}
	store_close(&store->port);
	return NULL;
}
