#include "exchange.h"

#include "output.h"

const char *exchange_header(const struct exchange *exchange, const char *name)
{
	return MHD_lookup_connection_value(exchange->connection, MHD_HEADER_KIND, name);
}

bool exchange_is_from_console(const struct exchange *exchange)
{
	return exchange_header(exchange, "X-Penstock-Console");
}

void exchange_resume(struct exchange *exchange)
{
	if (!link_listed(&exchange->among_suspended))
		return;
	link_remove(&exchange->among_suspended);
	MHD_resume_connection(exchange->connection);
	/* Resuming does not wake an external loop. */
	exchange->server->has_work = true;
}

static void on_answer(struct request *request, const struct status *refusal)
{
	struct exchange *exchange = CONTAINER_OF(request, struct exchange, call.request);

	if (refusal)
		reply_refusal(exchange, refusal);
	else
		exchange->when_done(exchange);
}

struct admin_call *exchange_call(struct exchange *exchange, void (*when_done)(struct exchange *))
{
	exchange->when_done = when_done;
	exchange->call.request.done = on_answer;
	return &exchange->call;
}

bool exchange_input_is_valid(struct exchange *exchange)
{
	if (exchange->fault.code != STATUS_OK)
		reply_refusal(exchange, &exchange->fault);
	return exchange->fault.code == STATUS_OK;
}

void reply_header(struct exchange *exchange, const char *name, const char *value)
{
	MHD_add_response_header(exchange->response, name, value);
}

void reply_bytes(struct exchange *exchange, unsigned http_status, const char *content_type,
		 struct slice bytes)
{
	assert(!exchange->response);
	exchange->http_status = http_status;
	exchange->response = memory_require(MHD_create_response_from_buffer(
		bytes.length, (void *)bytes.data, MHD_RESPMEM_MUST_COPY));
	if (content_type)
		reply_header(exchange, "Content-Type", content_type);
	reply_header(exchange, "X-Content-Type-Options", "nosniff");
	reply_header(exchange, "Cache-Control", "no-store");
	exchange_resume(exchange);
}

static int add_json_text(const char *text, size_t length, void *out)
{
	buffer_add(out, (struct slice){text, length});
	return 0;
}

static void reply_value(struct exchange *exchange, unsigned http_status, const char *content_type,
			json_t *value)
{
	struct buffer text = {0};

	json_dump_callback(memory_require(value), add_json_text, &text, JSON_COMPACT);
	buffer_add_byte(&text, '\n');
	reply_bytes(exchange, http_status, content_type, buffer_slice(&text));
	buffer_free(&text);
	json_decref(value);
}

void reply_json(struct exchange *exchange, unsigned http_status, json_t *value)
{
	reply_value(exchange, http_status, "application/json", value);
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

	if (refusal->position)
		json_object_set_new(problem, "position", json_integer(refusal->position));
	reply_value(exchange, about->http_status, "application/problem+json", problem);
	/* In a browser this header would bring up a login box of its own. */
	if (refusal->code == STATUS_UNAUTHORIZED && !exchange_is_from_console(exchange))
		reply_header(exchange, "WWW-Authenticate",
			     "Basic realm=\"Penstock\", charset=\"UTF-8\"");
	if (refusal->code == STATUS_TOO_MANY_REQUESTS)
		reply_header(exchange, "Retry-After", "2");
}
