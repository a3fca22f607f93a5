#include "store/postgres/backup.h"

#include "base/limits.h"
#include "os/clock.h"
#include "store/postgres/rows.h"
#include "store/sqlite/tables/rows.h"

/* Passes rows from the store to the file, and checks at each whether to give up. */
struct backup_filter {
	struct row_source source;
	struct row_sink sink;
	struct pg_source store;
	struct row_sink *file;
	struct pg_backup *online; /* NULL unless a running broker makes the backup */
	size_t unchecked_bytes;   /* passed on since the free space was checked */
};

static bool may_proceed(struct backup_filter *filter, const struct stored_row *row,
			struct status *status)
{
	if (filter->online->abandoned)
		return status_fail(status, STATUS_UNAVAILABLE, "Nobody waits for it any more.");
	filter->unchecked_bytes += row->bytes.length + row->body.length;
	if (filter->unchecked_bytes < MIB)
		return true;
	filter->unchecked_bytes = 0;
	return backup_file_check_space(&filter->online->file, status);
}

/* Drops the RECORD_BACKUP of a restored store that has not run yet; the file gets a new one. */
static bool forward_row(struct row_sink *sink, const struct stored_row *row, struct status *status)
{
	struct backup_filter *filter = CONTAINER_OF(sink, struct backup_filter, sink);

	if (filter->online && !may_proceed(filter, row, status))
		return false;
	return (row->type == ROW_RECORD && row->number == RECORD_BACKUP) ||
	       filter->file->put(filter->file, row, status);
}

static bool read_through(struct row_source *source, struct row_sink *sink, struct status *status)
{
	struct backup_filter *filter = CONTAINER_OF(source, struct backup_filter, source);

	filter->file = sink;
	return filter->store.source.read(&filter->store.source, &filter->sink, status);
}

bool pg_backup_write(const struct pg_url *url, const char *path, struct pg_backup *online,
		     struct status *status)
{
	struct pg_client client = {.url = url};
	struct backup_filter filter = {.source.read = read_through,
				       .sink.put = forward_row,
				       .store = pg_source_of(&client),
				       .online = online};

	pg_connect(&client);
	pg_execute(&client, BEGIN_SNAPSHOT);

	bool written = sqlite_fill(path, &filter.source, clock_wall_ms(), status);

	pg_close(&client);
	return written;
}

void pg_backup_init(struct pg_backup *backup, const struct pg_url *url, const char *directory,
		    int wake_fd)
{
	*backup = (struct pg_backup){.url = url, .wake_fd = wake_fd};
	backup_file_init(&backup->file, directory);
}

static void work(void *context, struct list *items)
{
	struct pg_backup *backup = context;

	(void)items;
	if (!pg_backup_write(backup->url, backup->file.path.text, backup, &backup->failure))
		status_prefix(&backup->failure, "Cannot make a backup: ");
}

void pg_backup_start(struct pg_backup *backup, struct store_backup *requester)
{
	struct worker_spec spec = {.name = "store backup",
				   .wake_fd = backup->wake_fd,
				   .takes_batches = false,
				   .work = work,
				   .context = backup};

	if (!backup_file_begin(&backup->file, requester))
		return;
	backup->abandoned = false;
	backup->failure.code = STATUS_OK;
	backup->worker = worker_start(&spec, &backup->failure);
	if (backup->worker)
		worker_submit(backup->worker, &backup->link);
	else
		backup_file_end(&backup->file, &backup->failure);
}

static void join(struct pg_backup *backup, struct list *done)
{
	worker_stop(backup->worker, done);
	backup->worker = NULL;
	link_remove(&backup->link);
	backup_file_end(&backup->file, &backup->failure);
}

void pg_backup_poll(struct pg_backup *backup)
{
	struct list done;

	if (!backup->worker)
		return;
	list_init(&done);
	backup->abandoned = backup_file_is_abandoned(&backup->file);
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
