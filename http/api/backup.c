/* Backups: a copy of the store to download, and those in backup.directory. Loop thread. */
#include "admin/backups/backups.h"
#include "format/timestamp.h"
#include "http/api/resources.h"
#include "http/json/output.h"

struct download {
	struct store_backup backup;
	struct exchange *exchange;
};

static void drop_download(void *download)
{
	request_abandon(&((struct download *)download)->backup.request);
}

static void on_backup(struct request *request, const struct status *refusal)
{
	struct download *download = CONTAINER_OF(request, struct download, backup.request);
	struct exchange *exchange = download->exchange;
	struct buffer name = {0};

	if (refusal) {
		reply_refusal(exchange, refusal);
		return;
	}
	buffer_printf(&name, "attachment; filename=\"penstock-%.10s.backup\"",
		      timestamp_format(admin_now_ms(exchange->op.admin)).text);
	reply_file(exchange, "application/vnd.sqlite3", download->backup.fd,
		   download->backup.bytes);
	reply_header(exchange, "Content-Disposition", buffer_string(&name));
	buffer_free(&name);
}

static void download_backup(struct exchange *exchange)
{
	struct download *download = exchange_new_state(exchange, sizeof(*download), drop_download);

	*download = (struct download){.backup.request.done = on_backup, .exchange = exchange};
	admin_back_up(&exchange->op, &download->backup);
}

static json_t *outcome_json(const struct backup_outcome *last)
{
	if (!last->ended_ms)
		return json_null();
	return json_pack("{s:o, s:o, s:o, s:o, s:o}", "started_at", output_time(last->started_ms),
			 "ended_at", output_time(last->ended_ms), "node",
			 output_text(buffer_slice(&last->node)), "bytes", output_count(last->bytes),
			 "error", output_text_or_null(buffer_slice(&last->error)));
}

static json_t *kept_json(const struct backup_state *state)
{
	json_t *kept = json_array();
	struct buffer file = {0};

	array_each(backup, &state->kept) {
		file.length = 0;
		buffer_printf(
			&file, "%.*s/%s", SLICE_ARGS(buffer_slice(&state->directory)),
			backup_file_name(buffer_slice(&state->series), backup->taken_ms).text);
		json_array_append_new(kept, json_pack("{s:o, s:o, s:o}", "file",
						      output_text(buffer_slice(&file)), "taken_at",
						      output_time(backup->taken_ms), "bytes",
						      output_count(backup->bytes)));
	}
	buffer_free(&file);
	return kept;
}

static json_t *backups_json(const struct admin *admin)
{
	const struct settings *settings = admin->settings;
	struct backups_view view = backups_view(admin->backups);
	const struct backup_state *state = view.state;
	json_t *json = json_object();

	output_set(json, "schedule", output_text_or_null(slice_of(settings->backup_schedule)));
	output_set(json, "directory", output_text_or_null(slice_of(settings->backup_directory)));
	output_set(json, "keep", json_integer(settings->backup_keep));
	output_set(json, "next_at", output_time(view.next_ms));
	output_set(json, "running_since", output_time(state->running_since_ms));
	output_set(json, "overdue", json_boolean(view.is_overdue));
	output_set(json, "last", outcome_json(&state->last));
	output_set(json, "last_success_at", output_time(state->succeeded_ms));
	output_set(json, "checking_directory", json_boolean(view.awaits_survey));
	output_set(json, "directory_error",
		   output_text_or_null(buffer_slice(&state->directory_fault)));
	output_set(json, "kept", kept_json(state));
	return json;
}

static void show_backups(struct exchange *exchange)
{
	reply_json(exchange, MHD_HTTP_OK, backups_json(exchange->op.admin));
}

static void reply_started(struct exchange *exchange)
{
	reply_json(exchange, MHD_HTTP_ACCEPTED, backups_json(exchange->op.admin));
}

static void start_backup(struct exchange *exchange)
{
	admin_start_backup(exchange_admin_op(exchange, reply_started));
}

static const struct shape shapes[] = {
	{"BackupResult",
	 .fields = "started_at:time ended_at:time node:string bytes:integer error:string?"},
	{"KeptBackup", .fields = "file:string taken_at:time bytes:integer"},
	{"Backups", .fields = "schedule:string? directory:string? keep:integer next_at:time? "
			      "running_since:time? overdue:boolean last:BackupResult? "
			      "last_success_at:time? checking_directory:boolean "
			      "directory_error:string? kept:[]KeptBackup"},
};

static const struct http_route routes[] = {
	{"GET", "backup", download_backup, ALL(BACKUP),
	 .summary = "Download a backup, which is a consistent copy of the store.",
	 .content_type = "application/vnd.sqlite3", .audited = true},
	{"GET", "backups", show_backups, ALL(OBSERVE),
	 .summary = "Show the schedule of backups, the last result, and the backups that are kept.",
	 .response = "Backups"},
	/* A new backup displaces an old one, so the right to back up is not enough. */
	{"POST", "backups", start_backup, ADMIN,
	 .summary =
		 "Start a backup to `backup.directory`. It has ended once `running_since` is null.",
	 .response = "Backups", .statuses = "202", .audited = true, .owner = &main_slot_owner},
};

const struct http_resource backup_resource = {
	.routes = routes,
	.route_count = COUNT_OF(routes),
	.shapes = shapes,
	.shape_count = COUNT_OF(shapes),
};
