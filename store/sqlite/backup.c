#include "store/sqlite/backup.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

static void begin_copy(struct backup *backup, struct database *source)
{
	struct intake_state state;

	intake_look(backup->intake, &state, NULL);

	uint64_t bytes = state.space.used_bytes + state.spare_bytes;

	if (state.space.free_bytes >= bytes + backup->keep_free_bytes)
		copy_begin(&backup->copy, source, backup->path.text);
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
	if (backup->stage == BACKUP_COPYING && copy_step(&backup->copy))
		return;
	copy_end(&backup->copy);
	backup->stage = BACKUP_ENDED;
}

/* If the store has failed, the loop hears of that and never sees the step again. */
void backup_take_step(struct backup *backup)
{
	intake_with_tables(backup->intake, copy_some, backup);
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
	struct backup *backup = CONTAINER_OF(step, struct backup, step);

	if (backup->stage == BACKUP_ENDED) {
		end_backup(backup);
		return;
	}
	if (list_empty(&backup->asker))
		backup->stage = BACKUP_ABANDONED;
	backup->store->commit(backup->store, step);
}

void backup_init(struct backup *backup, struct store_port *store, struct intake *intake,
		 const char *directory)
{
	*backup = (struct backup){.step.done = on_backup_step,
				  .store = store,
				  .intake = intake,
				  .path = path_in(directory, "backup.partial")};
	list_init(&backup->asker);
	unlink(backup->path.text); /* if a crash left it */
}

void backup_start(struct backup *backup, struct store_backup *asker)
{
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
	backup->copy = (struct copy){0};
	backup->keep_free_bytes = asker->keep_free_bytes;
	list_append(&backup->asker, &asker->request.link);
	backup->store->commit(backup->store, &backup->step);
}

void backup_cancel(struct backup *backup)
{
	if (!backup->busy)
		return;
	link_remove(&backup->step.link);
	copy_end(&backup->copy);
	end_backup(backup);
}
