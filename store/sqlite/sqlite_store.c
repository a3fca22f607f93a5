#include "sqlite/sqlite_store.h"

#include <sqlite3.h>
#include <stdatomic.h>

#include "base/buffer.h"
#include "base/worker.h"
#include "sqlite/fetcher.h"
#include "sqlite/writer.h"

/* One of the store's threads. It writes `failure` once, before it sets `failed`. */
struct lane {
	struct worker *worker;
	struct status failure;
	atomic_bool failed;
};

struct sqlite_store {
	struct store_port port;
	struct writer *writer;
	struct fetcher *fetcher;
	struct lane writing;
	struct lane reading;
};

static struct sqlite_store *store_of(struct store_port *port)
{
	return CONTAINER_OF(port, struct sqlite_store, port);
}

static void write_batches(void *context, struct list *batches)
{
	struct sqlite_store *store = context;

	if (!store->writing.failed &&
	    !writer_commit(store->writer, batches, &store->writing.failure))
		store->writing.failed = true;
}

static void serve_reads(void *context, struct list *reads)
{
	struct sqlite_store *store = context;

	list_each(read, reads, struct store_read, link)
		if (!store->reading.failed &&
		    !fetcher_serve(store->fetcher, read, &store->reading.failure))
			store->reading.failed = true;
}

static void store_commit(struct store_port *port, struct batch *batch)
{
	worker_submit(store_of(port)->writing.worker, &batch->link);
}

static void store_read(struct store_port *port, struct store_read *read)
{
	worker_submit(store_of(port)->reading.worker, &read->link);
}

static bool collect(struct lane *lane, struct list *done, struct status *status)
{
	list_init(done);
	worker_collect(lane->worker, done);
	if (!lane->failed)
		return true;
	*status = lane->failure;
	return false;
}

static bool store_poll(struct store_port *port, struct status *status)
{
	struct sqlite_store *store = store_of(port);
	struct list done;

	if (!collect(&store->writing, &done, status))
		return false;
	for (struct batch *batch; (batch = list_take(&done, struct batch, link));)
		batch->done(batch);
	if (!collect(&store->reading, &done, status))
		return false;
	for (struct store_read *read; (read = list_take(&done, struct store_read, link));)
		read->done(read);
	return true;
}

static void store_close(struct store_port *port)
{
	struct sqlite_store *store = store_of(port);
	struct list unanswered;

	list_init(&unanswered);
	worker_stop(store->reading.worker, &unanswered);
	worker_stop(store->writing.worker, &unanswered);
	assert(list_empty(&unanswered));
	/* The writer goes last, so that it can fold the log into the database. */
	fetcher_close(store->fetcher);
	writer_close(store->writer);
	free(store);
}

static bool start(struct sqlite_store *store, const char *directory, const char *path, int wake_fd,
		  struct status *status)
{
	/* Group commit: the writer takes all that is waiting, and what comes meanwhile is next. */
	struct worker_spec writing = {"store writer", wake_fd, true, write_batches, store};
	struct worker_spec reading = {"store reader", wake_fd, false, serve_reads, store};

	return (store->writer = writer_open(directory, path, status)) &&
	       (store->fetcher = fetcher_open(path, status)) &&
	       (store->writing.worker = worker_start(&writing, status)) &&
	       (store->reading.worker = worker_start(&reading, status));
}

struct store_port *sqlite_store_open(const char *directory, int wake_fd, struct status *status)
{
	struct sqlite_store *store = NEW(struct sqlite_store);
	struct buffer path = {0};

	/* Otherwise every allocation takes a lock that both threads share. */
	sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);

	store->port = (struct store_port){store_commit, store_read, store_poll, store_close};
	/* Debian's SQLite would take a path that starts with "file:" for a URI. */
	buffer_printf(&path, "%s%s/penstock.db", directory[0] == '/' ? "" : "./", directory);

	bool started = start(store, directory, buffer_string(&path), wake_fd, status);

	buffer_free(&path);
	if (started)
		return &store->port;
	store_close(&store->port);
	return NULL;
}
