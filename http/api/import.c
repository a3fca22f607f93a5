/*
 * Imports JSON Lines. Loop thread. The body is read as it comes, a line at a time. A request that
 * repeats an Idempotency-Key skips the lines that are already imported, and checks that they are
 * the same.
 */
#include "admin/messages/imports.h"
#include "base/text.h"
#include "http/api/resources.h"
#include "http/json/message_input.h"
#include "http/json/output.h"
#include "http/server/authentication.h"

#include <inttypes.h>
#include <openssl/evp.h>

struct import_upload {
	struct import import;
	bool skips_bad;
	bool sending;
	bool at_end;

	struct buffer line; /* the start of a line whose end has not come */
	uint64_t line_number;
	EVP_MD_CTX *lines_read; /* a running digest of the lines */
	uint64_t skipped;
};

static void drop_upload(void *state)
{
	struct import_upload *upload = state;

	import_free(&upload->import);
	buffer_free(&upload->line);
	EVP_MD_CTX_free(upload->lines_read);
}

static struct import_progress stored_progress(const struct exchange *exchange)
{
	return import_restore_progress(exchange->op.admin->broker, exchange->target.ref,
				       idempotency_progress(exchange));
}

static void begin_import(struct exchange *exchange)
{
	const struct input *query = &exchange->query;
	struct import_upload *upload = exchange_new_state(exchange, sizeof(*upload), drop_upload);
	struct import_progress progress = stored_progress(exchange);

	*upload = (struct import_upload){
		.import = {.op = &exchange->op,
			   .ref = exchange->target.ref,
			   .dry_run = input_bool(query, "dry_run", false),
			   .in_batches = input_bool(query, "in_batches", false),
			   .progress = progress},
		.skips_bad = input_bool(query, "skip_bad", false),
		.lines_read = memory_require(EVP_MD_CTX_new()),
		.skipped = progress.skipped,
	};
	EVP_DigestInit(upload->lines_read, EVP_sha256());
	exchange->handler.result = progress.bad_lines.length ? json_loadb(progress.bad_lines.data,
									  progress.bad_lines.length,
									  JSON_ALLOW_NUL, NULL)
							     : json_array();
	if (exchange->fault.code == STATUS_OK && !progress.finished)
		import_begin(&upload->import, &exchange->fault);
	exchange_input_is_valid(exchange);
}

static void reply_result(struct exchange *exchange)
{
	reply_json(exchange, MHD_HTTP_OK, json_incref(exchange->handler.result));
}

static void show_import_progress(struct exchange *exchange)
{
	struct import_progress progress = stored_progress(exchange);

	exchange->handler.result =
		json_pack("{s:o, s:o, s:b}", "line", output_count(progress.line), "imported",
			  output_count(progress.imported), "finished", progress.finished);
	import_progress_free(&progress);
	if (!exchange->idempotency)
		input_fail(&exchange->query,
			   "The Idempotency-Key is missing; give the one that the import had.");
	if (exchange_input_is_valid(exchange))
		admin_op_await_commit(exchange_admin_op(exchange, reply_result));
}

static void refuse(struct exchange *exchange, struct status refusal)
{
	struct import_upload *upload = exchange->handler.state;

	if (upload->import.progress.line)
		status_prefix(&refusal, "Lines 1 to %" PRIu64 " were imported, and no others. ",
			      upload->import.progress.line);
	else
		status_prefix(&refusal, "Nothing was imported. ");
	import_stop(&upload->import);
	reply_refusal(exchange, &refusal);
}

static void refuse_other_lines(struct exchange *exchange)
{
	struct status refusal;

	status_set(&refusal, STATUS_OTHER_LINES,
		   "That Idempotency-Key belongs to an import of other lines; send the same file, "
		   "or use a new key.");
	reply_refusal(exchange, &refusal);
}

static struct digest digest_of_lines(const struct import_upload *upload)
{
	EVP_MD_CTX *copy = memory_require(EVP_MD_CTX_new());
	struct digest digest;

	EVP_MD_CTX_copy(copy, upload->lines_read);
	EVP_DigestFinal(copy, digest.bytes, NULL);
	EVP_MD_CTX_free(copy);
	return digest;
}

/* False for a line that an earlier request with the same key has imported. */
static bool count_line(struct exchange *exchange, struct slice line)
{
	struct import_upload *upload = exchange->handler.state;
	const struct import_progress *progress = &upload->import.progress;

	EVP_DigestUpdate(upload->lines_read, line.data, line.length);
	EVP_DigestUpdate(upload->lines_read, "\n", 1);
	if (++upload->line_number == progress->line) {
		struct digest digest = digest_of_lines(upload);

		if (!digest_equal(&digest, &progress->digest))
			refuse_other_lines(exchange);
	} else if (upload->line_number > progress->line && progress->finished) {
		refuse_other_lines(exchange);
	}
	return upload->line_number > progress->line && !progress->finished;
}

static void on_bad_line(struct exchange *exchange, struct status *fault)
{
	struct import_upload *upload = exchange->handler.state;

	if (!upload->skips_bad) {
		status_prefix(fault, "Line %" PRIu64 ": ", upload->line_number);
		refuse(exchange, *fault);
	} else if (upload->skipped++ < LIMIT_IMPORT_FAULTS) {
		json_array_append_new(exchange->handler.result,
				      json_pack("{s:o, s:o}", "line",
						output_count(upload->line_number), "detail",
						output_text(slice_of(fault->detail))));
	}
}

static void take_line(struct exchange *exchange, struct slice line)
{
	struct import_upload *upload = exchange->handler.state;
	struct status fault = {.code = STATUS_OK};
	struct message *message = NULL;
	struct provenance provenance;
	struct import_state imported;

	line = slice_trim(text_skip_bom(line));
	if (!count_line(exchange, line) || !line.length)
		return;
	struct input input = input_of(NULL, "", &fault);

	if (slice_is(slice_prefix(line, 1), "{") || slice_has(slice_prefix(line, 4), '\0'))
		input.object = input_parse(line, "line", &fault);
	if (json_is_object(input.object))
		message = message_from_import(&input, &exchange->op, &provenance, &imported);
	else
		input_fail(&input, "Each line must be one object, such as {\"body\": \"text\"}, "
				   "with no list or comment around it.");
	if (!message)
		on_bad_line(exchange, &fault);
	else if (!import_add(&upload->import, message, &provenance, imported, &fault))
		refuse(exchange, fault);
	message_release(message);
	json_decref(input.object);
}

static json_t *report_json(const struct import_upload *upload, json_t *bad_lines)
{
	const struct import_progress *progress = &upload->import.progress;
	json_t *report = json_pack("{s:o}", "imported", output_count(progress->imported));

	if (!upload->import.dry_run) {
		output_set(report, "kept", output_count(import_progress_kept(progress)));
		output_set(report, "unrouted", output_count(progress->unrouted));
		output_set(report, "evicted", output_count(progress->evicted));
		output_set(report, "displaced", output_count(progress->displaced));
	}
	output_set(report, "skipped", output_count(upload->skipped));
	output_set(report, "dry_run", json_boolean(upload->import.dry_run));
	output_set(report, "bad_lines", json_incref(bad_lines));
	return report;
}

static void on_durable(struct exchange *exchange)
{
	struct import_upload *upload = exchange->handler.state;

	upload->sending = false;
	exchange_resume(exchange);
	if (upload->at_end && !exchange_has_response(exchange))
		reply_json(exchange, MHD_HTTP_OK, report_json(upload, exchange->handler.result));
}

/* The progress is stored in the same commit as the messages that it counts. */
static void save_progress(struct exchange *exchange)
{
	struct import_upload *upload = exchange->handler.state;
	struct import_progress *progress = &upload->import.progress;
	struct buffer encoded = {0};

	progress->line = upload->line_number;
	progress->digest = digest_of_lines(upload);
	progress->finished = upload->at_end;
	progress->skipped = upload->skipped;
	progress->bad_lines.length = 0;
	output_add_line(&progress->bad_lines, json_incref(exchange->handler.result));
	import_progress_encode(progress, &encoded);
	idempotency_save_progress(exchange, buffer_slice(&encoded));
	buffer_free(&encoded);
}

/* No more is read until the batch is durable, so the disk sets the pace. */
static void send_batch(struct exchange *exchange)
{
	struct import_upload *upload = exchange->handler.state;
	struct status refusal;

	if (!upload->import.progress.finished) {
		if (!import_send(&upload->import, upload->at_end, &refusal)) {
			refuse(exchange, refusal);
			return;
		}
		save_progress(exchange);
	}
	upload->sending = true;
	request_abandon(&exchange->op.request);
	admin_op_await_commit(exchange_admin_op(exchange, on_durable));
	if (upload->sending)
		exchange_suspend(exchange);
}

/* Keeps the start of a line that is not complete. */
static void take_lines(struct exchange *exchange, struct slice part)
{
	struct import_upload *upload = exchange->handler.state;
	struct buffer *line = &upload->line;
	struct slice piece = {0};
	struct status refusal;

	while (!exchange_has_response(exchange) && slice_cut(part, '\n', &piece, &part)) {
		if (line->length)
			buffer_add(line, piece);
		take_line(exchange, line->length ? buffer_slice(line) : piece);
		line->length = 0;
	}
	if (exchange_has_response(exchange))
		return;
	buffer_add(line, piece);
	if (line->length <= LIMIT_IMPORT_LINE_BYTES)
		return;
	status_set(&refusal, STATUS_TOO_LARGE,
		   "Line %" PRIu64
		   " passes the limit of %d bytes; put each message on a line of its own.",
		   upload->line_number + 1, LIMIT_IMPORT_LINE_BYTES);
	refuse(exchange, refusal);
}

static void take_upload(struct exchange *exchange, struct slice part)
{
	struct import_upload *upload = exchange->handler.state;
	struct status refusal;

	status_set(&refusal, STATUS_UNAVAILABLE,
		   "The broker is stopping; try again once it is back.");
	if (!admin_is_serving(exchange->op.admin) || !exchange_authorize(exchange, &refusal)) {
		refuse(exchange, refusal);
		return;
	}
	upload->at_end = !part.data;
	if (part.data || upload->line.length)
		take_lines(exchange, part.data ? part : SLICE("\n"));
	if (exchange_has_response(exchange))
		return;
	if (upload->at_end && upload->line_number < upload->import.progress.line)
		refuse_other_lines(exchange);
	else if (upload->at_end || import_has_batch(&upload->import))
		send_batch(exchange);
}

static const struct shape shapes[] = {
	{"BadLine", .fields = "line:integer detail:string"},
	{"Import", .fields =
			   "imported:integer kept~integer unrouted~integer evicted~integer "
			   "displaced~integer skipped:integer dry_run:boolean bad_lines:[]BadLine"},
	{"ImportProgress", .fields = "line:integer imported:integer finished:boolean"},
};

static const struct http_route routes[] = {
	{"POST", "D/import", begin_import, ON(MANAGE),
	 .summary = "Import messages from JSON Lines: all or none, unless `skip_bad` or "
		    "`in_batches` is set.",
	 .parameters = "dry_run skip_bad in_batches", .response = "Import", .upload = take_upload,
	 .audited = true, .owner = &destination_owner, .key_use = KEY_NAMES_PROGRESS},
	{"GET", "D/import", show_import_progress, ON(MANAGE),
	 .summary = "Show how far the import with the request's `Idempotency-Key` came, once it "
		    "has ended.",
	 .response = "ImportProgress", .owner = &destination_owner, .key_use = KEY_NAMES_PROGRESS},
};

const struct http_resource import_resource = {
	.routes = routes,
	.route_count = COUNT_OF(routes),
	.shapes = shapes,
	.shape_count = COUNT_OF(shapes),
};
