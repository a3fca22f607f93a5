#include "http/service.h"

#include "auth/crypto/random.h"
#include "http/api/events.h"
#include "http/api/handlers.h"
#include "http/cluster/forwarder.h"
#include "http/server/disconnect.h"
#include "http/server/idempotency.h"
#include "http/server/route.h"
#include "os/clock.h"

enum {
	IDLE_SECONDS = 60,
	CONNECTIONS = 4096,
	/* For a request's line and headers; a selector at its limit fits, percent-encoded. */
	HEAD_BYTES = 128 * KIB,
	/* Up to this, a refused request's body is read, so that the client gets to hear why. */
	COURTESY_BYTES = 8 * MIB,
};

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

static enum MHD_Result add_parameter(void *context, enum MHD_ValueKind kind, const char *raw_name,
				     const char *raw_value)
{
	struct exchange *exchange = context;
	struct buffer name = {0};
	struct buffer value = {0};

	(void)kind;
	if (*raw_name && input_unescape(slice_of(raw_name), &name, &exchange->fault) &&
	    input_unescape(slice_of(raw_value), &value, &exchange->fault)) {
		if (json_object_get(exchange->query.object, buffer_string(&name)))
			input_fail(&exchange->query,
				   "The parameter \"%s\" is given twice; give it once.", name.data);
		json_object_set_new(exchange->query.object, name.data,
				    json_stringn(value.data, value.length));
	}
	buffer_free(&name);
	buffer_free(&value);
	return exchange->fault.code == STATUS_OK ? MHD_YES : MHD_NO;
}

static int fd_of(struct MHD_Connection *connection)
{
	return MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
}

static void on_connection(void *server, struct MHD_Connection *connection, void **state,
			  enum MHD_ConnectionNotificationCode what)
{
	(void)state;
	if (what == MHD_CONNECTION_NOTIFY_CLOSED)
		http_connection_remove(&((struct http_service *)server)->connections,
				       fd_of(connection));
}

static struct exchange *exchange_on(struct http_service *server, struct MHD_Connection *connection,
				    const char *path)
{
	const struct sockaddr *peer =
		MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CLIENT_ADDRESS)
			->client_addr;
	struct exchange *exchange = exchange_create(server);

	exchange->connection = connection;
	exchange->visitor = http_connection_find(&server->connections, fd_of(connection));
	exchange->path = path;
	exchange->local = peer->sa_family == AF_UNIX;
	exchange->peer = socket_name_of(peer);
	return exchange;
}

static void on_completed(void *server, struct MHD_Connection *connection, void **state,
			 enum MHD_RequestTerminationCode reason)
{
	struct exchange *exchange = *state;

	(void)server;
	(void)connection;
	if (!exchange)
		return;
	if (reason != MHD_REQUEST_TERMINATED_COMPLETED_OK)
		exchange->fate = RESPONSE_CUT_SHORT;
	http_connection_restart_timeout(exchange->visitor);
	exchange_free(exchange);
	*state = NULL;
}

/* Everything that can be refused on the headers alone is refused before the body is read. */
static void admit(struct exchange *exchange, const char *method)
{
	MHD_get_connection_values(exchange->connection, MHD_GET_ARGUMENT_KIND, add_parameter,
				  exchange);
	if (exchange->fault.code == STATUS_OK)
		routes_match(exchange, method, &exchange->fault);
	if (!exchange_input_is_valid(exchange)) {
		if (exchange->fault.code == STATUS_METHOD_NOT_ALLOWED)
			reply_header(exchange, "Allow", buffer_string(&exchange->allowed));
	} else if (exchange->route->rule.scope != SCOPE_OPEN) {
		authentication_begin(exchange);
	}
}

static enum MHD_Result suspend(struct exchange *exchange)
{
	exchange_suspend(exchange);
	return MHD_YES;
}

static enum MHD_Result send_response(struct exchange *exchange)
{
	disconnect_check_answer(exchange);
	return MHD_queue_response(exchange->connection, exchange->http_status, exchange->response);
}

/* An upload is not read before its home is ready for it. */
static enum MHD_Result start_reading(struct exchange *exchange)
{
	if (exchange->call.principal) {
		exchange->visitor->is_authenticated = true;
		http_connection_restart_timeout(exchange->visitor);
	}
	if (!exchange->response && exchange->route->upload && !exchange->work &&
	    !exchange->forward && !exchange->idempotency)
		forward_out_begin(exchange);
	else if (!exchange->response && !exchange->route->upload &&
		 declared_bytes(exchange) > body_limit(exchange))
		refuse_size(exchange);
	if (forward_out_is_pending(exchange) || idempotency_holds_back(exchange))
		return suspend(exchange);
	exchange->stage = STAGE_READING;
	if (exchange->work || exchange->forward)
		disconnect_check_upload(exchange);
	if (exchange->response &&
	    (declared_bytes(exchange) > COURTESY_BYTES || exchange_header(exchange, "Expect")))
		return send_response(exchange);
	return MHD_YES;
}

static void upload(struct exchange *exchange, struct slice part)
{
	(exchange->forward ? forward_out_upload : exchange->route->upload)(exchange, part);
}

static enum MHD_Result take_body(struct exchange *exchange, struct slice part)
{
	if (exchange->call.principal)
		timeout_note_progress(&exchange->visitor->timeout, part.length, clock_steady_ms());
	/* Such a body has no limit. After a refusal the rest is read too, so that it is heard. */
	if (exchange->work || exchange->forward) {
		if (!exchange->response)
			upload(exchange, part);
		disconnect_check_upload(exchange);
		return MHD_YES;
	}
	exchange->body_bytes += part.length;
	if (!exchange->response && exchange->body_bytes > body_limit(exchange))
		refuse_size(exchange);
	if (exchange->response)
		buffer_free(&exchange->body);
	else
		buffer_add(&exchange->body, part);
	/* The library cannot answer in the middle of an upload, so an endless one is cut off. */
	return exchange->body_bytes <= body_limit(exchange) + COURTESY_BYTES ? MHD_YES : MHD_NO;
}

/* Called with the headers, with each part of the body, at its end, and again after each resume. */
static enum MHD_Result on_request(void *server, struct MHD_Connection *connection, const char *path,
				  const char *method, const char *version, const char *upload_data,
				  size_t *upload_bytes, void **state)
{
	struct slice part = {upload_data, *upload_bytes};
	struct exchange *exchange = *state;

	(void)version;
	*upload_bytes = 0;
	if (!exchange) {
		*state = exchange = exchange_on(server, connection, path);
		admit(exchange, method);
	}
	if (exchange->stage == STAGE_ADMITTING)
		return link_listed(&exchange->login.link) ? suspend(exchange)
							  : start_reading(exchange);
	if (part.length)
		return take_body(exchange, part);
	if (exchange->call.principal)
		timeout_cancel(&exchange->visitor->timeout);
	if (exchange->stage == STAGE_READING && !exchange->response) {
		exchange->stage = STAGE_HANDLING;
		if (exchange->route->upload)
			upload(exchange, (struct slice){0});
		else
			forward_out_begin(exchange);
	}
	return exchange_response_is_ready(exchange) ? send_response(exchange) : suspend(exchange);
}

/* The library would decode %2F before we could split the path at its real slashes. */
static size_t leave_escaped(void *context, struct MHD_Connection *connection, char *text)
{
	(void)context;
	(void)connection;
	return strlen(text);
}

static void on_event(evutil_socket_t fd, short what, void *context)
{
	struct http_service *server = context;

	(void)fd;
	(void)what;
	server->has_work = true;
}

struct http_service *http_service_create(struct event_base *events, struct admin *admin,
					 struct status *status)
{
	struct http_service *server = NEW(struct http_service);

	json_set_alloc_funcs(memory_allocate, free);
	server->daemon = MHD_start_daemon(
		MHD_USE_EPOLL | MHD_USE_NO_LISTEN_SOCKET | MHD_ALLOW_SUSPEND_RESUME, 0, NULL, NULL,
		on_request, server, MHD_OPTION_NOTIFY_COMPLETED, on_completed, server,
		MHD_OPTION_NOTIFY_CONNECTION, on_connection, server, MHD_OPTION_UNESCAPE_CALLBACK,
		leave_escaped, NULL, MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)IDLE_SECONDS,
		MHD_OPTION_CONNECTION_LIMIT, (unsigned)CONNECTIONS,
		MHD_OPTION_CONNECTION_MEMORY_LIMIT, (size_t)HEAD_BYTES,
		MHD_OPTION_STRICT_FOR_CLIENT, 1, MHD_OPTION_END);
	if (!server->daemon) {
		status_set(status, STATUS_SYSTEM,
			   "Cannot start the HTTP service; raise the limit on open files.");
		free(server);
		return NULL;
	}
	int fd = MHD_get_daemon_info(server->daemon, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd;

	server->admin = admin;
	server->page_policy = console_page_policy();
	list_init(&server->suspended);
	list_init(&server->disconnected.entries);
	list_init(&server->woken_repeats);
	random_fill(&server->digest_key, sizeof(server->digest_key));
	http_connections_init(&server->connections);
	server->feed = event_feed_create(events);
	server->on_activity =
		memory_require(event_new(events, fd, EV_READ | EV_PERSIST, on_event, server));
	server->on_timeout = memory_require(evtimer_new(events, on_event, server));
	event_add(server->on_activity, NULL);
	return server;
}

void http_service_join(struct http_service *server)
{
	server->forwarder = forwarder_create(server);
}

void http_service_free(struct http_service *server)
{
	if (!server)
		return;
	if (server->forwarder)
		forwarder_close(server->forwarder);
	/* Stopping the library with a connection suspended would abort the process. */
	while (!list_empty(&server->suspended) || server->has_work) {
		list_each(exchange, &server->suspended, struct exchange, among_suspended)
			exchange_abort(exchange, reply_as_stopping);
		server->has_work = false;
		MHD_run(server->daemon);
	}
	event_free(server->on_activity);
	event_free(server->on_timeout);
	MHD_stop_daemon(server->daemon);
	http_connections_free(&server->connections);
	event_feed_free(server->feed);
	forwarder_free(server->forwarder);
	free(server->page_policy);
	free(server);
}

void http_service_accept(struct http_service *server, struct http_arrival arrival)
{
	http_connection_add(
		&server->connections,
		(struct http_connection){.fd = arrival.fd,
					 .is_authenticated = arrival.peer->sa_family == AF_UNIX,
					 .secure = arrival.secure,
					 .certificate = arrival.certificate});
	/* At its limit on connections, the library closes the socket itself. */
	if (MHD_add_connection(server->daemon, arrival.fd, arrival.peer, arrival.peer_length) !=
	    MHD_YES)
		http_connection_remove(&server->connections, arrival.fd);
	server->has_work = true;
}

void http_service_run(struct http_service *server)
{
	MHD_UNSIGNED_LONG_LONG delay_ms;

	http_connections_expire(&server->connections, server->admin->settings);
	disconnects_run(server);
	idempotency_run(server);
	event_feed_run(server->feed);
	if (server->forwarder)
		forwarder_run(server->forwarder);
	if (!server->has_work)
		return;
	server->has_work = false;
	MHD_run(server->daemon);
	if (MHD_get_timeout(server->daemon, &delay_ms) == MHD_YES)
		event_add(server->on_timeout,
			  &(struct timeval){(time_t)(delay_ms / 1000),
					    (suseconds_t)(delay_ms % 1000 * 1000)});
}

bool http_service_has_work(const struct http_service *server)
{
	return server->has_work || event_feed_has_work(server->feed) ||
	       !list_empty(&server->woken_repeats) ||
	       (server->forwarder && !list_empty(&server->forwarder->due_incoming));
}
