#include "store/postgres/snapshot.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "os/clock.h"
#include "store/postgres/rows.h"
#include "store/sqlite/rows.h"

/* Stands between the store and the file. */
struct relay {
	struct row_source source;
	struct row_sink sink;
	struct pg_source store;
	struct row_sink *file;
	const atomic_bool *abandoned;
};

/* A store that was restored and has not run yet has a mark already, and gets a new one. */
static bool pass_on(struct row_sink *sink, const struct row *row, struct status *status)
{
	struct relay *relay = CONTAINER_OF(sink, struct relay, sink);

	if (*relay->abandoned)
		return status_fail(status, STATUS_UNAVAILABLE, "Nobody waits for it any more.");
	return (row->type == ROW_RECORD && row->number == RECORD_BACKUP) ||
	       relay->file->put(relay->file, row, status);
}

static bool read_through(struct row_source *source, struct row_sink *sink, struct status *status)
{
	struct relay *relay = CONTAINER_OF(source, struct relay, source);

	relay->file = sink;
	return relay->store.source.read(&relay->store.source, &relay->sink, status);
}

bool snapshot_write(const struct site *site, const char *path, const atomic_bool *abandoned,
		    struct status *status)
{
	struct pg_client client = {.site = site};
	struct relay relay = {
		{read_through}, {pass_on}, pg_source_of(&client), .abandoned = abandoned};

	pg_connect(&client);
	pg_execute(&client, BEGIN_SNAPSHOT);

	bool written = sqlite_fill(path, &relay.source, clock_wall_ms(), status);

	pg_close(&client);
	return written;
}

void snapshot_init(struct snapshot *snapshot, const struct site *site, const char *directory,
		   int wake_fd)
{
	*snapshot = (struct snapshot){
		.site = site, .path = path_in(directory, "backup.partial"), .wake_fd = wake_fd};
	list_init(&snapshot->asker);
	unlink(snapshot->path.text); /* if a crash left it */
}

static void work(void *context, struct list *items)
{
	struct snapshot *snapshot = context;

	(void)items;
	if (!snapshot_write(snapshot->site, snapshot->path.text, &snapshot->abandoned,
			    &snapshot->failure))
		status_prefix(&snapshot->failure, "Cannot make a backup: ");
}

static void end(struct snapshot *snapshot)
{
	struct store_backup *asker = list_take(&snapshot->asker, struct store_backup, request.link);
	const struct status *refusal = snapshot->failure.code ? &snapshot->failure : NULL;
	struct stat about = {0};

	unlink(snapshot->path.text);
	if (snapshot->fd >= 0 && (!asker || refusal || fstat(snapshot->fd, &about)))
		close(snapshot->fd);
	if (!asker)
		return;
	asker->fd = snapshot->fd;
	asker->bytes = (uint64_t)about.st_size;
	asker->request.done(&asker->request, refusal);
}

void snapshot_start(struct snapshot *snapshot, struct store_backup *asker)
{
	struct worker_spec spec = {"store backup", snapshot->wake_fd, false, work, snapshot};
	struct status refusal;

	if (snapshot->worker) {
		status_set(&refusal, STATUS_BUSY,
			   "Another backup is being made; try again once it is done.");
		asker->request.done(&asker->request, &refusal);
		return;
	}
	list_append(&snapshot->asker, &asker->request.link);
	snapshot->abandoned = false;
	snapshot->failure.code = STATUS_OK;
	snapshot->fd = open(snapshot->path.text, O_RDWR | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
	if (snapshot->fd < 0)
		file_fail("write", snapshot->path.text, &snapshot->failure);
	else
		snapshot->worker = worker_start(&spec, &snapshot->failure);
	if (snapshot->worker)
		worker_submit(snapshot->worker, &snapshot->link);
	else
		end(snapshot);
}

static void join(struct snapshot *snapshot, struct list *done)
{
	worker_stop(snapshot->worker, done);
	snapshot->worker = NULL;
	link_remove(&snapshot->link);
	end(snapshot);
}

void snapshot_poll(struct snapshot *snapshot)
{
	struct list done;

	if (!snapshot->worker)
		return;
	list_init(&done);
	snapshot->abandoned = list_empty(&snapshot->asker);
	worker_collect(snapshot->worker, &done);
	if (!list_empty(&done))
		join(snapshot, &done);
}

void snapshot_cancel(struct snapshot *snapshot)
{
	struct list done;

	list_init(&done);
	snapshot->abandoned = true;
	if (snapshot->worker)
		join(snapshot, &done);
}
