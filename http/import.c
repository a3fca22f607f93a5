/* The route that imports JSON Lines. It reads the body as it comes, a line at a time. */
#include "admin/imports.h"
#include "base/text.h"
#include "handlers.h"
#include "message_input.h"
#include "output.h"

#include <inttypes.h>

struct importing {
	struct import import;
	bool skips_bad;
	bool sending;
	bool at_end;

	struct buffer line; /* that has begun */
	uint64_t line_number;
	uint64_t sent_through; /* the last line that is imported for good */
	uint64_t skipped;
};

static void drop_importing(void *work)
{
	struct importing *importing = work;

	import_free(&importing->import);
	buffer_free(&importing->line);
}

void begin_import(struct exchange *exchange)
{
	const struct input *query = &exchange->query;
	struct import import = {&exchange->call, exchange->place,
				input_bool(query, "dry_run", false),
				.in_batches = input_bool(query, "in_batches", false)};
	struct importing *importing = exchange_keep(exchange, sizeof(*importing), drop_importing);

	*importing = (struct importing){import, .skips_bad = input_bool(query, "skip_bad", false)};
	exchange->result = json_array();
	if (exchange->fault.code == STATUS_OK)
		import_begin(&import, &exchange->fault);
	exchange_input_is_valid(exchange);
}

static void refuse(struct exchange *exchange, struct status refusal)
{
	struct importing *importing = exchange->work;

	if (importing->sent_through)
		status_prefix(&refusal, "Lines 1 to %" PRIu64 " were imported, and no others. ",
			      importing->sent_through);
	else
		status_prefix(&refusal, "Nothing was imported. ");
	import_free(&importing->import);
	reply_refusal(exchange, &refusal);
}

static void on_bad_line(struct exchange *exchange, struct status *fault)
{
	struct importing *importing = exchange->work;

	if (!importing->skips_bad) {
		status_prefix(fault, "Line %" PRIu64 ": ", importing->line_number);
		refuse(exchange, *fault);
	} else if (importing->skipped++ < LIMIT_IMPORT_FAULTS) {
		json_array_append_new(exchange->result,
				      json_pack("{s:o, s:o}", "line",
						output_count(importing->line_number), "detail",
						output_text(slice_of(fault->detail))));
	}
}

static void take_line(struct exchange *exchange, struct slice line)
{
	struct importing *importing = exchange->work;
	struct status fault = {.code = STATUS_OK};
	struct message *message = NULL;
	struct trail trail;
	struct past past;

	importing->line_number++;
	line = slice_trim(text_skip_bom(line));
	if (!line.length)
		return;
	struct input input = {NULL, "", false, &fault};

	if (slice_is(slice_prefix(line, 1), "{") || slice_has(slice_prefix(line, 4), '\0'))
		input.object = input_parse(line, "line", &fault);
	if (json_is_object(input.object))
		message = message_from_import(&input, &exchange->call, &trail, &past);
	else
		input_fail(&input, "Each line must be one object, such as {\"body\": \"text\"}, "
				   "with no list or comment around it.");
	if (!message)
		on_bad_line(exchange, &fault);
	else if (!import_add(&importing->import, message, &trail, past, &fault))
		refuse(exchange, fault);
	message_release(message);
	json_decref(input.object);
}

static void on_sent(struct request *request, const struct status *refusal)
{
	struct exchange *exchange = CONTAINER_OF(request, struct exchange, call.request);
	struct importing *importing = exchange->work;

	importing->sending = false;
	exchange_resume(exchange);
	if (exchange->response)
		return;
	if (refusal)
		refuse(exchange, *refusal);
	else if (importing->at_end)
		reply_json(exchange, MHD_HTTP_OK,
			   json_pack("{s:o, s:o, s:b, s:O}", "imported",
				     output_count(importing->import.imported), "skipped",
				     output_count(importing->skipped), "dry_run",
				     importing->import.dry_run, "bad_lines", exchange->result));
}

/* No more is read until the batch is durable, so the disk sets the pace. */
static void send_batch(struct exchange *exchange)
{
	struct importing *importing = exchange->work;
	uint64_t imported = importing->import.imported;

	importing->sending = true;
	exchange->call.request.done = on_sent;
	request_abandon(&exchange->call.request);
	import_send(&importing->import);
	if (importing->import.imported > imported)
		importing->sent_through = importing->line_number;
	if (importing->sending)
		exchange_suspend(exchange);
}

/* Keeps the start of a line that is not complete. */
static void take_lines(struct exchange *exchange, struct slice part)
{
	struct importing *importing = exchange->work;
	struct buffer *line = &importing->line;
	struct slice piece = {0};
	struct status refusal;

	while (!exchange->response && slice_cut(part, '\n', &piece, &part)) {
		if (line->length)
			buffer_add(line, piece);
		take_line(exchange, line->length ? buffer_slice(line) : piece);
		line->length = 0;
	}
	if (exchange->response)
		return;
	buffer_add(line, piece);
	if (line->length <= LIMIT_IMPORT_LINE_BYTES)
		return;
	status_set(&refusal, STATUS_TOO_LARGE,
		   "Line %" PRIu64
		   " passes the limit of %d bytes; put each message on a line of its own.",
		   importing->line_number + 1, LIMIT_IMPORT_LINE_BYTES);
	refuse(exchange, refusal);
}

void take_import_part(struct exchange *exchange, struct slice part)
{
	struct importing *importing = exchange->work;
	struct status refusal;

	status_set(&refusal, STATUS_UNAVAILABLE,
		   "The broker is stopping; try again once it is back.");
	if (!admin_is_serving(exchange->call.admin) || !gate_allows(exchange, &refusal)) {
		refuse(exchange, refusal);
		return;
	}
	importing->at_end = !part.data;
	take_lines(exchange, importing->at_end ? SLICE("\n") : part);
	if (!exchange->response && (importing->at_end || import_has_batch(&importing->import)))
		send_batch(exchange);
}
