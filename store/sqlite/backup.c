#include "store/sqlite/backup.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

static void begin_copy(struct backup *backup, struct database *source)
{
	struct commit_log_state state;

	commit_log_get_state(backup->commit_log, &state, NULL);

	uint64_t bytes = state.space.used_bytes + state.spare_bytes;

	if (state.space.free_bytes >= bytes + backup->keep_free_bytes)
		page_copy_begin(&backup->copy, source, backup->path.text);
	else
		status_set(&backup->copy.target.failure, STATUS_DISK_FULL,
			   "it needs %" PRIu64
			   " MiB in the data directory, besides limits.disk_free_bytes; free some "
			   "space, or stop the broker, "
			   "and \"penstock store backup\" then writes straight to its file.",
			   (bytes >> 20) + 1);
}

static void copy_some(void *context, struct database *source)
{
	struct backup *backup = context;

	if (backup->stage == BACKUP_NEW) {
		begin_copy(backup, source);
		backup->stage = BACKUP_COPYING;
	}
	if (backup->stage == BACKUP_COPYING && page_copy_step(&backup->copy))
		return;
	page_copy_end(&backup->copy);
	backup->stage = BACKUP_ENDED;
}

/* If the commit log has failed, the next poll reports that, and the step is never resubmitted. */
void backup_take_step(struct backup *backup)
{
	commit_log_with_tables(backup->commit_log, copy_some, backup);
}

static void end_backup(struct backup *backup)
{
	struct store_backup *requester =
		list_take(&backup->requester, struct store_backup, request.link);
	struct status *failure = &backup->copy.target.failure;
	struct stat about = {0};

	unlink(backup->path.text);
	backup->busy = false;
	if (!requester || failure->code)
		close(backup->fd);
	if (!requester)
		return;
	if (failure->code)
		status_prefix(failure, "Cannot make a backup: ");
	else
		fstat(backup->fd, &about);
	requester->fd = backup->fd;
	requester->bytes = (uint64_t)about.st_size;
	requester->request.done(&requester->request, failure->code ? failure : NULL);
}

static void on_backup_step(struct batch *step)
{
	struct backup *backup = CONTAINER_OF(step, struct backup, step);

	if (backup->stage == BACKUP_ENDED) {
		end_backup(backup);
		return;
	}
	if (list_empty(&backup->requester))
		backup->stage = BACKUP_ABANDONED;
	backup->store->commit(backup->store, step);
}

void backup_init(struct backup *backup, struct store_port *store, struct commit_log *commit_log,
		 const char *directory)
{
	*backup = (struct backup){.step.done = on_backup_step,
				  .store = store,
				  .commit_log = commit_log,
				  .path = path_in(directory, "backup.partial")};
	list_init(&backup->requester);
	unlink(backup->path.text); /* a crash may have left one */
}

void backup_start(struct backup *backup, struct store_backup *requester)
{
	struct status refusal = {0};

	if (backup->busy)
		status_set(&refusal, STATUS_BUSY,
			   "Another backup is being made; try again once it is done.");
	else if ((backup->fd = open(backup->path.text, O_RDWR | O_CREAT | O_TRUNC | O_CLOEXEC,
				    0600)) < 0)
		file_fail("write", backup->path.text, &refusal);
	if (refusal.code) {
		requester->request.done(&requester->request, &refusal);
		return;
	}
	backup->busy = true;
	backup->stage = BACKUP_NEW;
	backup->copy = (struct page_copy){0};
	backup->keep_free_bytes = requester->keep_free_bytes;
	list_append(&backup->requester, &requester->request.link);
	backup->store->commit(backup->store, &backup->step);
}

void backup_cancel(struct backup *backup)
{
	if (!backup->busy)
		return;
	link_remove(&backup->step.link);
	page_copy_end(&backup->copy);
	end_backup(backup);
}
