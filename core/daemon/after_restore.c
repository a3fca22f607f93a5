#include "daemon/after_restore.h"

#include <inttypes.h>

#include "admin/alerts/alert_list.h"
#include "admin/alerts/monitor.h"
#include "admin/audit/audit.h"
#include "admin/backups/backups.h"
#include "broker/broker.h"
#include "broker/session/branch.h"
#include "format/timestamp.h"

enum {
	IDS_PER_MS = 4096 /* more ids than a broker can issue in a millisecond */
};

static void list_prepared(struct admin *admin)
{
	list_each(branch, &admin->broker->branches->all, struct branch, link)
		if (branch->state == BRANCH_PREPARED)
			log_event(admin->log, LOG_WARNING,
				  "Transaction %" PRIu64 " of user \"%s\" has been prepared since "
				  "%s. Its manager may have decided and "
				  "forgotten it; find out how, and run \"penstock transaction "
				  "commit\" or \"rollback\".",
				  branch->id, branch->user,
				  timestamp_format(branch->prepared_ms).text);
}

void after_restore_pause(struct admin *admin, int64_t taken_ms)
{
	struct journal *journal = &admin->broker->journal;
	struct buffer reason = {0};

	buffer_printf(&reason,
		      "Restored from a backup of %s. Messages that were consumed since then will "
		      "be delivered again, and those that were sent since are missing.",
		      timestamp_format(taken_ms).text);
	/*
	 * Skip the ids that may have been issued since the backup, or clients would take new
	 * messages for duplicates.
	 */
	journal_skip_ids(journal, (uint64_t)MAX(admin_now_ms(admin) - taken_ms, 0) * IDS_PER_MS);
	journal_delete_record(journal, RECORD_BACKUP, (uint64_t)taken_ms);
	login_sessions_discard_records(admin->login_sessions, journal);
	backups_start_new_series(admin->backups);
	alerts_forget_incidents(admin);
	pause_broker(admin->broker, &(struct pause_command){.scope = PAUSE_ALL,
							    .by = SLICE(PAUSED_BY_RESTORE),
							    .reason = buffer_slice(&reason)});
	audit_add(admin,
		  (struct audit_entry){.user = SLICE("local"),
				       .peer = SLICE("store restore"),
				       .action = SLICE("restore"),
				       .kind = SLICE("broker")},
		  "The store was restored");
	log_event(admin->log, LOG_WARNING,
		  "%s The broker stays paused until \"penstock broker resume\".",
		  buffer_string(&reason));
	list_prepared(admin);
	buffer_free(&reason);
}
