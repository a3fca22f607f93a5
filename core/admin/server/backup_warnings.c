#include "admin/server/backup_warnings.h"

#include "admin/backups/backups.h"
#include "format/timestamp.h"

void warn_of_backups(const struct admin *admin, warning_item *item, void *context)
{
	struct backups_view view = backups_view(admin->backups);
	const struct backup_state *state = view.state;
	struct slice error = buffer_slice(&state->last.error);
	struct slice fault = buffer_slice(&state->directory_fault);
	struct buffer detail = {0};

	if (view.has_failed) {
		buffer_printf(&detail, "The last backup failed. %.*s", SLICE_ARGS(error));
		item(context, &(struct admin_warning){.code = "backup_failed",
						      .detail = buffer_string(&detail),
						      .subject = SLICE("backup.directory")});
		detail.length = 0;
	}
	if (view.directory_fault && !slice_equal(fault, error)) {
		buffer_printf(&detail, "Backups need attention. %.*s", SLICE_ARGS(fault));
		item(context, &(struct admin_warning){.code = "backup_directory",
						      .detail = buffer_string(&detail),
						      .subject = SLICE("backup.directory")});
		detail.length = 0;
	}
	if (view.is_overdue) {
		buffer_printf(&detail,
			      "No backup has succeeded since one was due at %s; see why with "
			      "\"penstock backup list\".",
			      timestamp_format(state->owed_ms).text);
		item(context, &(struct admin_warning){.code = "backup_overdue",
						      .detail = buffer_string(&detail),
						      .subject = SLICE("backup.schedule")});
	}
	buffer_free(&detail);
}
