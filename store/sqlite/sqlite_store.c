#include "sqlite/sqlite_store.h"

#include <fcntl.h>
#include <sqlite3.h>
#include <stdatomic.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/buffer.h"
#include "base/file.h"
#include "base/worker.h"
#include "sqlite/fetcher.h"
#include "sqlite/reserve.h"
#include "sqlite/writer.h"

enum {
	/* On a disk that is still full without the reserve. */
	RETRY_SECONDS = 60
};

/* One of the store's threads. It writes `failure` once, before it sets `failed`. */
struct lane {
	struct worker *worker;
	struct status failure;
	atomic_bool failed;
};

/* Its step takes its turn with the batches, and while it does, only `asker` and `busy` are the
 * loop's. */
struct backup {
	struct batch step;
	struct list asker; /* its request, until that is abandoned */
	struct path path;
	uint64_t keep_free_bytes;
	struct copy copy;
	enum {
		BACKUP_NEW,
		BACKUP_COPYING,
		BACKUP_ABANDONED,
		BACKUP_ENDED
	} stage;
	int fd;
	bool busy;
};

struct sqlite_store {
	struct store_port port;
	struct writer *writer;
	struct fetcher *fetcher;
	struct lane writing;
	struct lane reading;
	struct backup backup;
	struct reserve reserve;
};

static struct sqlite_store *store_of(struct store_port *port)
{
	return CONTAINER_OF(port, struct sqlite_store, port);
}

static void take_backup_step(struct writer *writer, struct backup *backup)
{
	if (backup->stage == BACKUP_NEW) {
		writer_begin_copy(writer, &backup->copy, backup->path.text,
				  backup->keep_free_bytes);
		backup->stage = BACKUP_COPYING;
	}
	if (backup->stage == BACKUP_COPYING && copy_step(&backup->copy))
		return;
	copy_end(&backup->copy);
	backup->stage = BACKUP_ENDED;
}

static bool commit_batches(struct sqlite_store *store, struct list *batches)
{
	for (unsigned retries = 0; !writer_commit(store->writer, batches, &store->writing.failure);
	     retries++) {
		if (store->writing.failure.code != STATUS_DISK_FULL || retries > RETRY_SECONDS)
			return false;
		reserve_release(&store->reserve);
		sleep(retries > 0);
		if (!writer_retreat(store->writer))
			return false;
	}

	uint64_t reserved = reserve_take(&store->reserve,
					 list_first(batches, struct batch, link)->space.free_bytes);

	/* The reserve has to do for a checkpoint of the whole log, and the commits that are on
	 * their way. */
	if (reserved)
		writer_limit_log(store->writer, reserved / 2);
	return true;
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
		take_backup_step(store->writer, &store->backup);
	}
	if (!store->writing.failed && !list_empty(batches) && !commit_batches(store, batches))
		store->writing.failed = true;
	if (steps)
		list_append(batches, step);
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

static void end_backup(struct backup *backup)
{
	struct store_backup *asker = list_take(&backup->asker, struct store_backup, request.link);
	struct status *failure = &backup->copy.target.failure;
	struct stat about = {0};

	unlink(backup->path.text);
	backup->busy = false;
	if (!asker || failure->code)
		close(backup->fd);
	if (!asker)
		return;
	if (failure->code)
		status_prefix(failure, "Cannot make a backup: ");
	else
		fstat(backup->fd, &about);
	asker->fd = backup->fd;
	asker->bytes = (uint64_t)about.st_size;
	asker->request.done(&asker->request, failure->code ? failure : NULL);
}

static void on_backup_step(struct batch *step)
{
	struct sqlite_store *store = CONTAINER_OF(step, struct sqlite_store, backup.step);
	struct backup *backup = &store->backup;

	if (backup->stage == BACKUP_ENDED) {
		end_backup(backup);
		return;
	}
	if (list_empty(&backup->asker))
		backup->stage = BACKUP_ABANDONED;
	store_commit(&store->port, step);
}

static void store_back_up(struct store_port *port, struct store_backup *asker)
{
	struct backup *backup = &store_of(port)->backup;
	struct status refusal = {0};

	if (backup->busy)
		status_set(&refusal, STATUS_BUSY,
			   "Another backup is being made; try again once it is done.");
	else if ((backup->fd = open(backup->path.text, O_RDWR | O_CREAT | O_TRUNC | O_CLOEXEC,
				    0600)) < 0)
		file_fail("write", backup->path.text, &refusal);
	if (refusal.code) {
		asker->request.done(&asker->request, &refusal);
		return;
	}
	backup->busy = true;
	backup->stage = BACKUP_NEW;
	backup->keep_free_bytes = asker->keep_free_bytes;
	list_append(&backup->asker, &asker->request.link);
	store_commit(port, &backup->step);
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
	if (store->backup.busy) {
		link_remove(&store->backup.step.link);
		copy_end(&store->backup.copy);
		end_backup(&store->backup);
	}
	assert(list_empty(&unanswered));
	/* The writer goes last, so that it can fold the log into the database. */
	fetcher_close(store->fetcher);
	reserve_release(&store->reserve);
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

	/* Otherwise every allocation takes a lock that both threads share. */
	sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);

	store->port = (struct store_port){store_commit, store_read, store_back_up, store_poll,
					  store_close};
	store->backup.step.done = on_backup_step;
	store->backup.path = path_in(directory, "backup.partial");
	list_init(&store->backup.asker);
	reserve_open(&store->reserve, directory);
	if (start(store, directory, path_in(directory, DATABASE_FILE).text, wake_fd, status)) {
		unlink(store->backup.path.text); /* if a crash left it */
		return &store->port;
	}
	store_close(&store->port);
	return NULL;
}
