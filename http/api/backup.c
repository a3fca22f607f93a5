/* Downloads a consistent copy of the store. Loop thread. */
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

static const struct http_route routes[] = {
	{"GET", "backup", download_backup, ADMIN,
	 .summary = "Download a backup, which is a consistent copy of the store.",
	 .content_type = "application/vnd.sqlite3", .audited = true},
};

const struct http_resource backup_resource = {
	.routes = routes,
	.route_count = COUNT_OF(routes),
};
