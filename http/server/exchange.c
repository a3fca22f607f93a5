#include "http/server/exchange.h"

#include <event2/event.h>

#include "http/api/handlers.h"
#include "http/cluster/forwarder.h"
#include "http/server/disconnect.h"
#include "http/server/idempotency.h"
#include "http/server/route.h"

struct exchange *exchange_create(struct http_service *server)
{
	struct exchange *exchange = NEW(struct exchange);

	exchange->server = server;
	exchange->call = (struct admin_op){server->admin, .peer = exchange->peer.text};
	exchange->query = (struct input){memory_require(json_object()), "", true, &exchange->fault};
	exchange->fields = (struct input){NULL, "", false, &exchange->fault};
	return exchange;
}

void exchange_cancel_work(struct exchange *exchange)
{
	forward_out_end(exchange);
	login_abandon(&exchange->login);
	request_abandon(&exchange->call.request);
	job_waiter_cancel(&exchange->watch);
	browse_cancel(&exchange->browse);
	receive_request_abandon(&exchange->receiving);
	if (exchange->fate != RESPONSE_WRITTEN)
		receive_request_retract(exchange->call.admin, &exchange->receiving,
					exchange->fate == RESPONSE_CUT_SHORT);
	if (exchange->work)
		exchange->drop_work(exchange->work);
	free(exchange->work);
	exchange->work = NULL;
	idempotency_end(exchange);
}

void exchange_abort(struct exchange *exchange, void (*refuse)(struct exchange *))
{
	exchange->fate = RESPONSE_UNWRITTEN;
	exchange_cancel_work(exchange);
	if (exchange->stream.refill) {
		reply_stream_end(exchange, false);
		return;
	}
	if (exchange->response)
		MHD_destroy_response(exchange->response);
	exchange->response = NULL;
	refuse(exchange);
}

void exchange_free(struct exchange *exchange)
{
	exchange_cancel_work(exchange);
	disconnect_unwatch(exchange);
	if (exchange->on_input)
		event_free(exchange->on_input);
	link_remove(&exchange->among_suspended);
	if (exchange->response)
		MHD_destroy_response(exchange->response);
	json_decref(exchange->query.object);
	json_decref(exchange->fields.object);
	json_decref(exchange->result);
	buffer_free(&exchange->login_name);
	buffer_free(&exchange->name);
	buffer_free(&exchange->subscription);
	buffer_free(&exchange->allowed);
	buffer_free(&exchange->stream.pending);
	buffer_free(&exchange->body);
	free(exchange->ids);
	principal_release(exchange->call.principal);
	free(exchange);
}

const char *exchange_header(const struct exchange *exchange, const char *name)
{
	if (!exchange->incoming)
		return MHD_lookup_connection_value(exchange->connection, MHD_HEADER_KIND, name);

	struct slice headers = buffer_slice(&exchange->incoming->headers);

	for (const char *found, *value; header_list_next(&headers, &found, &value);)
		if (strcmp(found, name) == 0)
			return value;
	return NULL;
}

bool exchange_is_from_console(const struct exchange *exchange)
{
	return exchange_header(exchange, "X-Penstock-Console");
}

void *exchange_new_state(struct exchange *exchange, size_t bytes, void (*drop)(void *work))
{
	assert(!exchange->work);
	exchange->drop_work = drop;
	return exchange->work = memory_zeroed(1, bytes);
}

void exchange_suspend(struct exchange *exchange)
{
	if (exchange->incoming)
		exchange->incoming->busy = true;
	if (exchange->incoming || link_listed(&exchange->among_suspended))
		return;
	list_append(&exchange->server->suspended, &exchange->among_suspended);
	MHD_suspend_connection(exchange->connection);
	disconnect_watch(exchange);
}

bool exchange_response_is_ready(const struct exchange *exchange)
{
	return exchange->response && !idempotency_holds_back(exchange);
}

void exchange_resume(struct exchange *exchange)
{
	if (idempotency_holds_back(exchange))
		return;
	if (exchange->incoming) {
		exchange->incoming->busy = false;
		forward_in_wake(exchange->incoming);
	}
	if (!link_listed(&exchange->among_suspended))
		return;
	link_remove(&exchange->among_suspended);
	disconnect_unwatch(exchange);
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

struct admin_op *exchange_call(struct exchange *exchange, void (*when_done)(struct exchange *))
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

static void read_reason(struct exchange *exchange)
{
	struct slice reason = input_string(&exchange->query, "reason");

	if (!reason.data && input_is_among("reason", exchange->route->fields))
		reason = input_string(&exchange->fields, "reason");
	if (reason.length > LIMIT_REASON_BYTES)
		input_fail(&exchange->query,
			   "The reason has %zu bytes, and the limit is %d; shorten it.",
			   reason.length, LIMIT_REASON_BYTES);
	exchange->call.reason = reason;
	exchange->call.by_hand = exchange_is_from_console(exchange);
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
	if (!admin_is_serving(exchange->call.admin)) {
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
		exchange->route->handle(exchange);
		return;
	}
	/* Its rights may have changed while its body came. */
	if (exchange_authorize(exchange, &exchange->fault))
		read_request(exchange);
	if (exchange_may_proceed(exchange))
		idempotency_handle(exchange);
}
