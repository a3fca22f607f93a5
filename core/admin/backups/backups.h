/*
 * Backups on a schedule: decides when one is due, and stores how it ended. Loop thread.
 *
 * In a cluster, only the owner of the main slot takes backups and writes the state. A backup stays
 * due until its outcome is stored, so a restart or another node catches up on it.
 */
#pragma once

#include "admin/backups/backup_directory.h"
#include "admin/operation/admin_op.h"

/* `wake_fd` is the loop's eventfd. */
NEVER_NULL struct backups *backups_create(struct admin *admin, int wake_fd, backup_check *check);
void backups_free(struct backups *backups);

/* Applies the RECORD_BACKUP_STATE, from the store or from another node. False if it is damaged. */
bool backups_apply_record(struct backups *backups, const struct record *record);

/*
 * Call on a restored store. It may run beside its original, with the same settings, and so must
 * not take the original's backups for its own.
 */
void backups_start_new_series(struct backups *backups);

/* Call when a setting has changed. */
void backups_note_settings(struct backups *backups);

/* Call in each turn of the loop, once the broker is serving. */
void backups_run(struct backups *backups);

/* Borrows from the backups, so it must be used in the same turn. */
struct backups_view {
	const struct backup_state *state;
	bool is_on;         /* a schedule or a directory is set */
	int64_t next_ms;    /* 0 without a schedule */
	bool awaits_survey; /* the state does not yet tell of the present backup.directory */
	bool has_failed;
	bool directory_fault; /* the state has one, and backups are on */
	bool is_overdue;
};

/* `backups` may be NULL, which stands for a broker that takes none. */
struct backups_view backups_view(const struct backups *backups);

/* Starts a backup outside the schedule. The operation completes before the backup does. */
void admin_start_backup(struct admin_op *op);
