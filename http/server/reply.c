/*
 * The replies of exchange.h: each fills in the exchange's response, and resumes the exchange. Loop
 * thread.
 */
#include "http/json/csv.h"
#include "http/json/output.h"
#include "http/server/exchange.h"
#include "http/server/header_list.h"
#include "http/server/precondition.h"

void reply_header(struct exchange *exchange, const char *name, const char *value)
{
	header_list_add(&exchange->response.headers, name, value);
}

static bool is_wanted_as_bytes(const struct exchange *exchange)
{
	return exchange->route && route_sends_bytes(exchange->route) &&
	       slice_is_any_case(slice_of(exchange_header(exchange, "Accept")), BYTES_MEDIA_TYPE);
}

static void reply(struct exchange *exchange, unsigned http_status, const char *content_type)
{
	assert(!exchange_has_response(exchange));
	exchange->response.status = http_status;
	if (http_status == MHD_HTTP_OK && is_wanted_as_bytes(exchange))
		content_type = BYTES_MEDIA_TYPE;
	reply_header(exchange, "Content-Type", content_type);
	reply_header(exchange, "X-Content-Type-Options", "nosniff");
	reply_header(exchange, "Cache-Control", "no-store");
	reply_header(exchange, "X-Frame-Options", "DENY");
	reply_header(exchange, "Referrer-Policy", "same-origin");
	reply_header(exchange, "Cross-Origin-Resource-Policy", "same-origin");
	exchange_resume(exchange);
}

void reply_bytes(struct exchange *exchange, unsigned http_status, const char *content_type,
		 struct slice bytes)
{
	idempotency_record_response(exchange, http_status, content_type, bytes);
	buffer_add(&exchange->response.body, bytes);
	reply(exchange, http_status, content_type);
}

void reply_file(struct exchange *exchange, const char *content_type, int fd, uint64_t bytes)
{
	exchange->response.has_file = true;
	exchange->response.file_fd = fd;
	exchange->response.file_bytes = bytes;
	reply(exchange, MHD_HTTP_OK, content_type);
}

void reply_stream(struct exchange *exchange, const char *content_type,
		  void (*refill)(struct exchange *))
{
	exchange->response.stream.refill = refill;
	reply(exchange, MHD_HTTP_OK, content_type);
}

void reply_stream_end(struct exchange *exchange, bool whole)
{
	exchange->response.stream.ended = true;
	exchange->response.stream.broken = !whole;
	exchange_resume(exchange);
}

static void reply_value(struct exchange *exchange, unsigned http_status, const char *content_type,
			json_t *value)
{
	struct buffer text = {0};

	output_add_line(&text, value);
	reply_bytes(exchange, http_status, content_type, buffer_slice(&text));
	buffer_free(&text);
}

/* Only the first page has headings, so pages can be joined as they are. */
static void reply_csv(struct exchange *exchange, json_t *page)
{
	const char *next = json_string_value(json_object_get(page, "next"));
	shape_find_fn *find_shape = exchange->server->api->find_shape;
	struct buffer text = {0};

	if (!input_string(&exchange->query, "cursor").length)
		csv_add_headings(&text, find_shape, exchange->route->item);
	csv_add_rows(&text, find_shape, exchange->route->item, json_object_get(page, "items"));
	reply_bytes(exchange, MHD_HTTP_OK, "text/csv; charset=utf-8", buffer_slice(&text));
	if (next)
		reply_header(exchange, "Next-Cursor", next);
	buffer_free(&text);
	json_decref(page);
}

void reply_json(struct exchange *exchange, unsigned http_status, json_t *value)
{
	precondition_add_tag(exchange);
	if (exchange->wants_csv)
		reply_csv(exchange, value);
	else
		reply_value(exchange, http_status, "application/json", value);
}

void reply_paged(struct exchange *exchange, json_t *page)
{
	if (exchange->is_partial) {
		reply_json(exchange, MHD_HTTP_OK, page);
		return;
	}

	size_t limit = (size_t)input_integer(&exchange->query, "limit", 1, LIMIT_PAGE_ITEMS,
					     LIMIT_PAGE_ITEMS);
	uint64_t first = input_id_cursor(&exchange->query, 0);
	json_t *all = json_object_get(page, "items");
	json_t *items = json_array();
	size_t index = first;

	for (; index < json_array_size(all) && json_array_size(items) < limit; index++)
		json_array_append(items, json_array_get(all, index));
	output_set(page, "next", output_id(index < json_array_size(all) ? index : 0));
	output_set(page, "items", items);
	if (exchange_input_is_valid(exchange))
		reply_json(exchange, MHD_HTTP_OK, page);
	else
		json_decref(page);
}

void reply_no_content(struct exchange *exchange)
{
	reply_bytes(exchange, MHD_HTTP_NO_CONTENT, NULL, SLICE(""));
}

void reply_refusal(struct exchange *exchange, const struct status *refusal)
{
	const struct status_description *about = status_describe(refusal->code);
	json_t *problem =
		json_pack("{s:i, s:s, s:s, s:o}", "status", about->http_status, "code", about->code,
			  "title", MHD_get_reason_phrase_for(about->http_status), "detail",
			  output_text(slice_of(refusal->detail)));

	output_set_template(problem, slice_of(refusal->detail), &refusal->spans);
	if (refusal->position)
		json_object_set_new(problem, "position", json_integer(refusal->position));
	reply_value(exchange, about->http_status, "application/problem+json", problem);
	/* WWW-Authenticate would make the browser show a login box over the console's. */
	if (refusal->code == STATUS_UNAUTHORIZED && !exchange_is_from_console(exchange))
		reply_header(exchange, "WWW-Authenticate",
			     "Basic realm=\"Penstock\", charset=\"UTF-8\"");
	if (refusal->code == STATUS_TOO_MANY_REQUESTS)
		reply_header(exchange, "Retry-After", "2");
}

void reply_as_stopping(struct exchange *exchange)
{
	struct status refusal;

	status_set(&refusal, STATUS_UNAVAILABLE,
		   "The broker is stopping; try again once it is back.");
	reply_refusal(exchange, &refusal);
}
