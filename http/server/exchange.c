#include "http/server/exchange.h"

#include <unistd.h>

#include "http/server/authentication.h"
#include "http/server/precondition.h"

void exchange_init(struct exchange *exchange, struct http_server *server,
		   const struct exchange_ops *ops)
{
	exchange->ops = ops;
	exchange->server = server;
	exchange->op =
		(struct admin_op){.admin = server->admin, .peer = exchange->caller.peer.text};
	exchange->query = input_of(memory_require(json_object()), "", &exchange->fault);
	exchange->query.textual = true;
	exchange->fields = input_of(NULL, "", &exchange->fault);
}

/* Cancels everything that could still reply. */
static void cancel_work(struct exchange *exchange)
{
	struct exchange_handler *handler = &exchange->handler;

	if (exchange->forward)
		exchange->server->cluster->end(exchange);
	login_abandon(&exchange->caller.login);
	request_abandon(&exchange->op.request);
	if (handler->state)
		handler->drop_state(handler->state);
	free(handler->state);
	handler->state = NULL;
	idempotency_end(exchange);
}

/* Leaves only the response's fate. */
static void discard_response(struct exchange_response *response)
{
	if (response->has_file)
		close(response->file_fd);
	buffer_free(&response->headers);
	buffer_free(&response->body);
	buffer_free(&response->stream.pending);
	*response = (struct exchange_response){.fate = response->fate};
}

void exchange_abort(struct exchange *exchange, void (*refuse)(struct exchange *))
{
	exchange->response.fate = RESPONSE_UNWRITTEN;
	cancel_work(exchange);
	if (exchange->response.stream.refill) {
		reply_stream_end(exchange, false);
		return;
	}
	discard_response(&exchange->response);
	refuse(exchange);
}

void exchange_release(struct exchange *exchange)
{
	cancel_work(exchange);
	discard_response(&exchange->response);
	json_decref(exchange->query.object);
	json_decref(exchange->fields.object);
	json_decref(exchange->handler.result);
	buffer_free(&exchange->caller.login_name);
	buffer_free(&exchange->target.name);
	buffer_free(&exchange->target.subscription);
	buffer_free(&exchange->body);
	principal_release(exchange->op.principal);
}

const char *exchange_header(const struct exchange *exchange, const char *name)
{
	return exchange->ops->header(exchange, name);
}

bool exchange_is_from_console(const struct exchange *exchange)
{
	return exchange_header(exchange, "X-Penstock-Console");
}

void *exchange_new_state(struct exchange *exchange, size_t bytes, void (*drop)(void *state))
{
	assert(!exchange->handler.state);
	exchange->handler.drop_state = drop;
	return exchange->handler.state = memory_zeroed(1, bytes);
}

bool exchange_has_response(const struct exchange *exchange)
{
	return exchange->response.status;
}

bool exchange_response_is_ready(const struct exchange *exchange)
{
	return exchange_has_response(exchange) && !idempotency_holds_back(exchange);
}

void exchange_suspend(struct exchange *exchange)
{
	exchange->ops->suspend(exchange);
}

void exchange_resume(struct exchange *exchange)
{
	if (!idempotency_holds_back(exchange))
		exchange->ops->resume(exchange);
}

static void on_op_done(struct request *request, const struct status *refusal)
{
	struct exchange *exchange = CONTAINER_OF(request, struct exchange, op.request);

	if (refusal)
		reply_refusal(exchange, refusal);
	else
		exchange->handler.on_success(exchange);
}

struct admin_op *exchange_admin_op(struct exchange *exchange, void (*on_success)(struct exchange *))
{
	exchange->handler.on_success = on_success;
	exchange->op.request.done = on_op_done;
	return &exchange->op;
}

bool exchange_input_is_valid(struct exchange *exchange)
{
	if (exchange->fault.code != STATUS_OK)
		reply_refusal(exchange, &exchange->fault);
	return exchange->fault.code == STATUS_OK;
}

static void read_reason(struct exchange *exchange)
{
	struct slice reason = input_string(&exchange->query, "reason");

	if (!reason.data && input_is_among("reason", exchange->route->fields))
		reason = input_string(&exchange->fields, "reason");
	if (reason.length > LIMIT_REASON_BYTES)
		input_fail(&exchange->query,
			   "The reason has %zu bytes, and the limit is %d; shorten it.",
			   reason.length, LIMIT_REASON_BYTES);
	exchange->op.reason = reason;
	exchange->op.is_interactive = exchange_is_from_console(exchange);
}

static void read_format(struct exchange *exchange)
{
	static const char *const formats[] = {"json", "csv", NULL};

	exchange->wants_csv =
		input_choice(&exchange->query, "format", formats, 0) && !exchange->is_partial;
}

bool exchange_read_format(struct exchange *exchange)
{
	read_format(exchange);
	return exchange_input_is_valid(exchange);
}

static void read_request(struct exchange *exchange)
{
	const struct http_route *route = exchange->route;
	json_t *body = input_parse(buffer_slice(&exchange->body), "body", &exchange->fault);
	struct buffer parameters = {0};

	exchange->fields.object = body;
	if (route->needs_body && !slice_trim(buffer_slice(&exchange->body)).length)
		input_fail(&exchange->fields, "The document is empty; check that it is the right "
					      "file, and that it was saved.");
	buffer_free(&exchange->body);
	if (body && !json_is_object(body) && !route->takes_list)
		input_fail(&exchange->fields, "The body is a list; send a JSON object.");
	if (!route->body)
		input_allow(&exchange->fields, route->fields);
	route_add_parameters(&parameters, route);
	input_allow(&exchange->query, parameters.length ? buffer_string(&parameters) : NULL);
	buffer_free(&parameters);
	read_reason(exchange);
	read_format(exchange);
}

bool exchange_may_proceed(struct exchange *exchange)
{
	if (!admin_is_serving(exchange->op.admin)) {
		reply_as_stopping(exchange);
		return false;
	}
	if (exchange->fault.code == STATUS_OK)
		exchange_authorize(exchange, &exchange->fault);
	return exchange_input_is_valid(exchange);
}

void exchange_handle(struct exchange *exchange)
{
	if (exchange->route->rule.scope == SCOPE_OPEN) {
		if (exchange->route->fields)
			read_request(exchange);
		precondition_handle(exchange);
		return;
	}
	/* The caller's rights may have changed while the body was being read. */
	if (exchange_authorize(exchange, &exchange->fault))
		read_request(exchange);
	if (exchange_may_proceed(exchange))
		idempotency_handle(exchange);
}

void exchange_dispatch(struct exchange *exchange)
{
	if (exchange->server->cluster)
		exchange->server->cluster->dispatch(exchange);
	else
		exchange_handle(exchange);
}
