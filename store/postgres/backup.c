#include "store/postgres/backup.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "os/clock.h"
#include "store/postgres/rows.h"
#include "store/sqlite/tables/rows.h"

/* Passes rows from the store to the file, and checks at each whether to give up. */
struct backup_filter {
	struct row_source source;
	struct row_sink sink;
	struct pg_source store;
	struct row_sink *file;
	const atomic_bool *abandoned;
};

/* Drops the RECORD_BACKUP of a restored store that has not run yet; the file gets a new one. */
static bool forward_row(struct row_sink *sink, const struct stored_row *row, struct status *status)
{
	struct backup_filter *filter = CONTAINER_OF(sink, struct backup_filter, sink);

	if (*filter->abandoned)
		return status_fail(status, STATUS_UNAVAILABLE, "Nobody waits for it any more.");
	return (row->type == ROW_RECORD && row->number == RECORD_BACKUP) ||
	       filter->file->put(filter->file, row, status);
}

static bool read_through(struct row_source *source, struct row_sink *sink, struct status *status)
{
	struct backup_filter *filter = CONTAINER_OF(source, struct backup_filter, source);

	filter->file = sink;
	return filter->store.source.read(&filter->store.source, &filter->sink, status);
}

bool pg_backup_write(const struct pg_url *url, const char *path, const atomic_bool *abandoned,
		     struct status *status)
{
	struct pg_client client = {.url = url};
	struct backup_filter filter = {.source.read = read_through,
				       .sink.put = forward_row,
				       .store = pg_source_of(&client),
				       .abandoned = abandoned};

	pg_connect(&client);
	pg_execute(&client, BEGIN_SNAPSHOT);

	bool written = sqlite_fill(path, &filter.source, clock_wall_ms(), status);

	pg_close(&client);
	return written;
}

void pg_backup_init(struct pg_backup *backup, const struct pg_url *url, const char *directory,
		    int wake_fd)
{
	*backup = (struct pg_backup){
		.url = url, .path = path_in(directory, "backup.partial"), .wake_fd = wake_fd};
	list_init(&backup->requester);
	unlink(backup->path.text); /* a crash may have left one */
}

static void work(void *context, struct list *items)
{
	struct pg_backup *backup = context;

	(void)items;
	if (!pg_backup_write(backup->url, backup->path.text, &backup->abandoned, &backup->failure))
		status_prefix(&backup->failure, "Cannot make a backup: ");
}

static void end(struct pg_backup *backup)
{
	struct store_backup *requester =
		list_take(&backup->requester, struct store_backup, request.link);
	const struct status *refusal = backup->failure.code ? &backup->failure : NULL;
	struct stat about = {0};

	unlink(backup->path.text);
	if (backup->fd >= 0 && (!requester || refusal || fstat(backup->fd, &about)))
		close(backup->fd);
	if (!requester)
		return;
	requester->fd = backup->fd;
	requester->bytes = (uint64_t)about.st_size;
	requester->request.done(&requester->request, refusal);
}

void pg_backup_start(struct pg_backup *backup, struct store_backup *requester)
{
	struct worker_spec spec = {.name = "store backup",
				   .wake_fd = backup->wake_fd,
				   .takes_batches = false,
				   .work = work,
				   .context = backup};
	struct status refusal;

	if (backup->worker) {
		status_set(&refusal, STATUS_BUSY,
			   "Another backup is being made; try again once it is done.");
		requester->request.done(&requester->request, &refusal);
		return;
	}
	list_append(&backup->requester, &requester->request.link);
	backup->abandoned = false;
	backup->failure.code = STATUS_OK;
	backup->fd = open(backup->path.text, O_RDWR | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
	if (backup->fd < 0)
		file_fail("write", backup->path.text, &backup->failure);
	else
		backup->worker = worker_start(&spec, &backup->failure);
	if (backup->worker)
		worker_submit(backup->worker, &backup->link);
	else
		end(backup);
}

static void join(struct pg_backup *backup, struct list *done)
{
	worker_stop(backup->worker, done);
	backup->worker = NULL;
	link_remove(&backup->link);
	end(backup);
}

void pg_backup_poll(struct pg_backup *backup)
{
	struct list done;

	if (!backup->worker)
		return;
	list_init(&done);
	backup->abandoned = list_empty(&backup->requester);
	worker_collect(backup->worker, &done);
	if (!list_empty(&done))
		join(backup, &done);
}

void pg_backup_cancel(struct pg_backup *backup)
{
	struct list done;

	list_init(&done);
	backup->abandoned = true;
	if (backup->worker)
		join(backup, &done);
}
