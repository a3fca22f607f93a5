#include "store/sqlite/backup.h"

#include <inttypes.h>

static void begin_copy(struct backup *backup, struct database *source)
{
	struct commit_log_state state;

	commit_log_get_state(backup->commit_log, &state, NULL);

	uint64_t bytes = state.space.used_bytes + state.space.spare_bytes;

	if (state.space.free_bytes >= bytes + backup->file.keep_free_bytes)
		page_copy_begin(&backup->copy, source, backup->file.path.text);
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
	if (backup->stage == BACKUP_COPYING && !database_failed(&backup->copy.target) &&
	    backup_file_check_space(&backup->file, &backup->copy.target.failure) &&
	    page_copy_step(&backup->copy))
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
	struct status *failure = &backup->copy.target.failure;

	if (failure->code)
		status_prefix(failure, "Cannot make a backup: ");
	backup_file_end(&backup->file, failure);
}

static void on_backup_step(struct batch *step)
{
	struct backup *backup = CONTAINER_OF(step, struct backup, step);

	if (backup->stage == BACKUP_ENDED) {
		end_backup(backup);
		return;
	}
	if (backup_file_is_abandoned(&backup->file))
		backup->stage = BACKUP_ABANDONED;
	backup->store->commit(backup->store, step);
}

void backup_init(struct backup *backup, struct store_port *store, struct commit_log *commit_log,
		 const char *directory)
{
	*backup = (struct backup){
		.step.done = on_backup_step, .store = store, .commit_log = commit_log};
	backup_file_init(&backup->file, directory);
}

void backup_start(struct backup *backup, struct store_backup *requester)
{
	if (!backup_file_begin(&backup->file, requester))
		return;
	backup->stage = BACKUP_NEW;
	backup->copy = (struct page_copy){0};
	backup->store->commit(backup->store, &backup->step);
}

void backup_cancel(struct backup *backup)
{
	if (!backup->file.busy)
		return;
	link_remove(&backup->step.link);
	page_copy_end(&backup->copy);
	end_backup(backup);
}
