#include "http/server/direct_request.h"

#include "http/server/authentication.h"
#include "http/server/disconnect.h"
#include "http/server/header_list.h"
#include "http/server/public_path.h"
#include "os/clock.h"
#include "os/socket.h"

enum {
	/*
	 * A refused request's body is read up to this size, so that the client gets the response.
	 */
	DISCARDED_BODY_BYTES = 8 * MIB,
	STREAM_BLOCK_BYTES = 64 * KIB,
	WARN_OF_PROXY_EVERY_MS = 10 * 60 * 1000,
};

static struct direct_request *request_of(const struct exchange *exchange)
{
	return CONTAINER_OF(exchange, struct direct_request, exchange);
}

static const char *find_header(const struct exchange *exchange, const char *name)
{
	const struct direct_request *request = request_of(exchange);

	if (*request->forwarding.host && slice_is_any_case(SLICE("Host"), name))
		return request->forwarding.host;
	return MHD_lookup_connection_value(request->mhd, MHD_HEADER_KIND, name);
}

static const char *find_cookie(const struct exchange *exchange, const char *name)
{
	return MHD_lookup_connection_value(request_of(exchange)->mhd, MHD_COOKIE_KIND, name);
}

static void suspend(struct exchange *exchange)
{
	struct direct_request *request = request_of(exchange);

	if (link_listed(&request->among_suspended))
		return;
	list_append(&exchange->server->transport->suspended, &request->among_suspended);
	MHD_suspend_connection(request->mhd);
	disconnect_watch(request);
}

static void resume(struct exchange *exchange)
{
	struct direct_request *request = request_of(exchange);

	if (!link_listed(&request->among_suspended))
		return;
	link_remove(&request->among_suspended);
	disconnect_unwatch(request);
	MHD_resume_connection(request->mhd);
	/* MHD_resume_connection() does not wake an external event loop. */
	exchange->server->transport->has_work = true;
}

static const struct exchange_ops direct_ops = {
	.header = find_header,
	.cookie = find_cookie,
	.suspend = suspend,
	.resume = resume,
};

int direct_request_fd(struct MHD_Connection *mhd)
{
	return MHD_get_connection_info(mhd, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
}

static enum MHD_Result add_forwarding_header(void *headers, enum MHD_ValueKind kind,
					     const char *name, const char *value)
{
	(void)kind;
	forwarding_headers_add(headers, slice_of(name), slice_of(value));
	return MHD_YES;
}

static void warn_of_untrusted_proxy(const struct exchange *exchange)
{
	struct http_transport *transport = exchange->server->transport;
	int64_t now_ms = clock_steady_ms();

	if (now_ms < transport->quiet_until_ms)
		return;
	transport->quiet_until_ms = now_ms + WARN_OF_PROXY_EVERY_MS;
	log_event(exchange->op.admin->log, LOG_WARNING,
		  "Ignoring the forwarding headers from %.*s, so all of its clients count as one "
		  "address; if it is your proxy, add it to http.trusted_proxies.",
		  SLICE_ARGS(socket_name_host(exchange->caller.peer.text)));
}

/* Makes a trusted proxy's client the caller. A proxy's connection serves many clients. */
static void apply_forwarding(struct direct_request *request, const struct sockaddr *peer)
{
	struct exchange *exchange = &request->exchange;
	struct forwarding *forwarding = &request->forwarding;
	struct ip_address address = ip_address_from_socket(peer);
	struct forwarding_headers headers = {0};

	MHD_get_connection_values(request->mhd, MHD_HEADER_KIND, add_forwarding_header, &headers);
	forwarding_resolve(forwarding, exchange->op.admin->settings, &address,
			   slice_of(exchange_header(exchange, "Host")), &headers);
	forwarding_headers_free(&headers);
	if (forwarding_is_untrusted(forwarding))
		warn_of_untrusted_proxy(exchange);
	if (!forwarding->proxy_count)
		return;
	exchange->caller.peer = ip_address_name(&forwarding->client);
	/* The certificate is the proxy's, and must not log its clients in. */
	exchange->caller.certificate = NULL;
	if (forwarding->scheme != SCHEME_NOT_FORWARDED)
		exchange->caller.is_secure = forwarding->scheme == SCHEME_HTTPS;
}

static struct direct_request *create(struct http_server *server, struct MHD_Connection *mhd,
				     const char *path)
{
	const struct sockaddr *peer =
		MHD_get_connection_info(mhd, MHD_CONNECTION_INFO_CLIENT_ADDRESS)->client_addr;
	struct direct_request *request = NEW(struct direct_request);
	struct exchange *exchange = &request->exchange;

	exchange_init(exchange, server, &direct_ops);
	request->mhd = mhd;
	request->connection =
		http_connection_find(&server->transport->connections, direct_request_fd(mhd));
	exchange->target.path = path;
	exchange->caller = (struct exchange_caller){
		.peer = socket_name_of(peer),
		.certificate = request->connection->certificate,
		.forwarding = &request->forwarding,
		.is_local = peer->sa_family == AF_UNIX,
		.is_secure = request->connection->secure,
	};
	if (!exchange->caller.is_local)
		apply_forwarding(request, peer);
	return request;
}

static struct memory_budget *budget_of(const struct direct_request *request)
{
	return &request->exchange.server->admin->broker->memory;
}

static void uncount_body(struct direct_request *request)
{
	if (request->counted_bytes)
		memory_budget_update(budget_of(request), MEMORY_REQUESTS, &request->counted_bytes,
				     0);
}

void direct_request_complete(void *server, struct MHD_Connection *mhd, void **state,
			     enum MHD_RequestTerminationCode reason)
{
	struct direct_request *request = *state;

	(void)server;
	(void)mhd;
	if (!request)
		return;
	if (reason != MHD_REQUEST_TERMINATED_COMPLETED_OK)
		request->exchange.response.fate = RESPONSE_CUT_SHORT;
	http_connection_restart_timeout(request->connection);
	uncount_body(request);
	exchange_release(&request->exchange);
	disconnect_unwatch(request);
	if (request->on_input)
		event_free(request->on_input);
	link_remove(&request->among_suspended);
	free(request);
	*state = NULL;
}

static ssize_t read_stream(void *context, uint64_t position, char *out, size_t room)
{
	struct exchange *exchange = context;
	struct response_stream *stream = &exchange->response.stream;

	(void)position;
	if (stream->sent_bytes == stream->pending.length) {
		stream->sent_bytes = stream->pending.length = 0;
		if (!stream->ended)
			stream->refill(exchange);
	}
	struct slice part =
		slice_prefix(slice_skip(buffer_slice(&stream->pending), stream->sent_bytes), room);

	if (!part.length && stream->ended)
		return stream->broken ? MHD_CONTENT_READER_END_WITH_ERROR
				      : MHD_CONTENT_READER_END_OF_STREAM;
	if (!part.length)
		exchange_suspend(exchange);
	slice_copy(out, part);
	stream->sent_bytes += part.length;
	return (ssize_t)part.length;
}

/* Hands the body or the file over to the result. */
static struct MHD_Response *take_response_body(struct exchange *exchange)
{
	struct exchange_response *response = &exchange->response;
	struct buffer body = response->body;

	if (response->stream.refill)
		return MHD_create_response_from_callback(MHD_SIZE_UNKNOWN, STREAM_BLOCK_BYTES,
							 read_stream, exchange, NULL);
	if (response->has_file) {
		response->has_file = false;
		return MHD_create_response_from_fd64(response->file_bytes, response->file_fd);
	}
	response->body = (struct buffer){0};
	return MHD_create_response_from_buffer(body.length, body.data, MHD_RESPMEM_MUST_FREE);
}

/* A handler, on whichever node, gives a Location as one of the broker's own paths. */
static void add_response_header(const struct exchange *exchange, struct MHD_Response *response,
				const char *name, const char *value)
{
	struct buffer location = {0};

	if (strcmp(name, "Location") == 0 && value[0] == '/') {
		public_path_add_reference(&location, exchange, value);
		value = buffer_string(&location);
	}
	MHD_add_response_header(response, name, value);
	buffer_free(&location);
}

static enum MHD_Result send_response(struct direct_request *request)
{
	struct exchange *exchange = &request->exchange;

	disconnect_check_response(request);

	struct MHD_Response *response = memory_require(take_response_body(exchange));
	struct slice headers = buffer_slice(&exchange->response.headers);

	for (const char *name, *value; header_list_next(&headers, &name, &value);)
		add_response_header(exchange, response, name, value);

	enum MHD_Result queued =
		MHD_queue_response(request->mhd, exchange->response.status, response);

	MHD_destroy_response(response);
	return queued;
}

static enum MHD_Result wait_for_resume(struct direct_request *request)
{
	suspend(&request->exchange);
	return MHD_YES;
}

static size_t body_limit(const struct exchange *exchange)
{
	return exchange->route && exchange->route->body_bytes ? exchange->route->body_bytes
							      : LIMIT_JSON_BYTES;
}

static void refuse_size(struct exchange *exchange)
{
	struct status refusal;

	status_set(&refusal, STATUS_TOO_LARGE,
		   "The request's body passes the limit of %zu bytes; send it in several requests.",
		   body_limit(exchange));
	reply_refusal(exchange, &refusal);
}

static uint64_t declared_bytes(const struct exchange *exchange)
{
	uint64_t bytes;

	return slice_to_u64(slice_of(exchange_header(exchange, "Content-Length")), &bytes) ? bytes
											   : 0;
}

static void prepend_items(struct buffer *list, struct slice items)
{
	struct buffer joined = {0};

	buffer_add(&joined, items);
	buffer_add_byte(&joined, ',');
	buffer_add(&joined, buffer_slice(list));
	buffer_free(list);
	*list = joined;
}

static enum MHD_Result add_parameter(void *context, enum MHD_ValueKind kind, const char *raw_name,
				     const char *raw_value)
{
	struct exchange *exchange = context;
	struct buffer name = {0};
	struct buffer value = {0};

	(void)kind;
	if (*raw_name && input_unescape(slice_of(raw_name), &name, &exchange->fault) &&
	    input_unescape(slice_of(raw_value), &value, &exchange->fault)) {
		const json_t *earlier =
			json_object_get(exchange->query.object, buffer_string(&name));

		/* Many clients write a list as ids=1&ids=2. */
		if (earlier && exchange->server->api->is_list_parameter(buffer_slice(&name)))
			prepend_items(&value, input_slice(earlier));
		else if (earlier)
			input_fail(&exchange->query,
				   "The parameter \"%s\" is given twice; give it once.", name.data);
		json_object_set_new(exchange->query.object, name.data,
				    json_stringn(value.data, value.length));
	}
	buffer_free(&name);
	buffer_free(&value);
	return exchange->fault.code == STATUS_OK ? MHD_YES : MHD_NO;
}

/* Whatever can be refused on the headers alone is refused before the body is read. */
static void admit(struct direct_request *request, const char *method)
{
	struct exchange *exchange = &request->exchange;
	struct buffer allowed = {0};

	public_path_strip_base(exchange);
	if (exchange_has_response(exchange))
		return;
	MHD_get_connection_values(request->mhd, MHD_GET_ARGUMENT_KIND, add_parameter, exchange);
	if (exchange->fault.code == STATUS_OK)
		route_match(exchange, method, &allowed, &exchange->fault);
	if (!exchange_input_is_valid(exchange)) {
		if (exchange->fault.code == STATUS_METHOD_NOT_ALLOWED)
			reply_header(exchange, "Allow", buffer_string(&allowed));
	} else if (exchange->route->rule.scope != SCOPE_OPEN) {
		authentication_begin(exchange);
	}
	buffer_free(&allowed);
}

/* Whether a handler, here or on another node, takes the body as it comes. */
static bool is_uploading(const struct exchange *exchange)
{
	return exchange->handler.state || exchange->forward;
}

/* An upload is dispatched before its body, which is not read until the owner node is ready. */
static enum MHD_Result start_reading(struct direct_request *request)
{
	struct exchange *exchange = &request->exchange;

	if (exchange->op.principal) {
		request->connection->is_authenticated = true;
		http_connection_restart_timeout(request->connection);
	}
	if (!exchange_has_response(exchange)) {
		if (exchange->route->upload && !is_uploading(exchange) && !exchange->idempotency)
			exchange_dispatch(exchange);
		else if (!exchange->route->upload &&
			 declared_bytes(exchange) > body_limit(exchange))
			refuse_size(exchange);
	}
	if ((exchange->forward && exchange->server->cluster->is_pending(exchange)) ||
	    idempotency_holds_back(exchange))
		return wait_for_resume(request);
	request->stage = STAGE_READING;
	if (is_uploading(exchange))
		disconnect_check_upload(request);
	if (exchange_has_response(exchange) && (declared_bytes(exchange) > DISCARDED_BODY_BYTES ||
						exchange_header(exchange, "Expect")))
		return send_response(request);
	return MHD_YES;
}

static void pass_upload(struct exchange *exchange, struct slice part)
{
	if (exchange->forward)
		exchange->server->cluster->upload(exchange, part);
	else
		exchange->route->upload(exchange, part);
}

/*
 * Counts a large body that carries messages, and refuses it if such bodies are over their share of
 * memory. One that is alone may have any size, and the local socket is never refused.
 */
static void count_body(struct direct_request *request)
{
	struct exchange *exchange = &request->exchange;
	struct status refusal;

	if (request->body_bytes <= LARGE_MESSAGE_BYTES ||
	    body_limit(exchange) != LIMIT_JSON_SEND_BYTES)
		return;

	struct memory_budget *budget = budget_of(request);

	memory_budget_update(budget, MEMORY_REQUESTS, &request->counted_bytes, request->body_bytes);
	if (!memory_budget_is_over(budget, MEMORY_REQUESTS) || exchange->caller.is_local ||
	    budget->bytes[MEMORY_REQUESTS] == request->counted_bytes)
		return;
	status_set(&refusal, STATUS_FULL,
		   "Other large requests have taken their part of limits.memory_bytes; try again "
		   "shortly, or raise the limit.");
	reply_refusal(exchange, &refusal);
	uncount_body(request);
}

static enum MHD_Result take_body(struct direct_request *request, struct slice part)
{
	struct exchange *exchange = &request->exchange;

	if (exchange->op.principal)
		timeout_note_progress(&request->connection->timeout, part.length,
				      clock_steady_ms());
	/*
	 * An upload has no size limit. It is read to its end even after a refusal, so that the
	 * client gets the response.
	 */
	if (is_uploading(exchange)) {
		if (!exchange_has_response(exchange))
			pass_upload(exchange, part);
		disconnect_check_upload(request);
		return MHD_YES;
	}
	request->body_bytes += part.length;
	if (!exchange_has_response(exchange) && request->body_bytes > body_limit(exchange))
		refuse_size(exchange);
	if (!exchange_has_response(exchange))
		count_body(request);
	if (exchange_has_response(exchange))
		buffer_free(&exchange->body);
	else
		buffer_add(&exchange->body, part);
	/* libmicrohttpd cannot respond in the middle of a body, so an endless one is cut off. */
	return request->body_bytes <= body_limit(exchange) + DISCARDED_BODY_BYTES ? MHD_YES
										  : MHD_NO;
}

static enum MHD_Result end_body(struct direct_request *request)
{
	struct exchange *exchange = &request->exchange;

	if (exchange->op.principal)
		timeout_cancel(&request->connection->timeout);
	if (request->stage == STAGE_READING && !exchange_has_response(exchange)) {
		request->stage = STAGE_HANDLING;
		if (exchange->route->upload)
			pass_upload(exchange, (struct slice){0});
		else
			exchange_dispatch(exchange);
	}
	return exchange_response_is_ready(exchange) ? send_response(request)
						    : wait_for_resume(request);
}

enum MHD_Result direct_request_advance(void *server, struct MHD_Connection *mhd, const char *path,
				       const char *method, const char *version, const char *upload,
				       size_t *upload_bytes, void **state)
{
	struct slice part = {upload, *upload_bytes};
	struct direct_request *request = *state;

	(void)version;
	*upload_bytes = 0;
	if (!request) {
		*state = request = create(server, mhd, path);
		admit(request, method);
	}
	if (request->stage != STAGE_AUTHENTICATING)
		return part.length ? take_body(request, part) : end_body(request);
	return link_listed(&request->exchange.caller.login.link) ? wait_for_resume(request)
								 : start_reading(request);
}
