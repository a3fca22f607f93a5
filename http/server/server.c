#include "http/server/server.h"

#include "http/server/console.h"
#include "http/server/direct_request.h"
#include "http/server/disconnect.h"

enum {
	IDLE_SECONDS = 60,
	MAX_CONNECTIONS = 4096,
	/* For the request line and headers. A selector at its limit fits, percent-encoded. */
	HEAD_BYTES = 128 * KIB,
};

static void on_connection(void *connections, struct MHD_Connection *mhd, void **state,
			  enum MHD_ConnectionNotificationCode what)
{
	(void)state;
	if (what == MHD_CONNECTION_NOTIFY_CLOSED)
		http_connection_remove(connections, direct_request_fd(mhd));
}

/* libmicrohttpd would decode %2F before the path could be split at its real slashes. */
static size_t leave_escaped(void *context, struct MHD_Connection *mhd, char *text)
{
	(void)context;
	(void)mhd;
	return strlen(text);
}

static void on_event(evutil_socket_t fd, short what, void *context)
{
	struct http_transport *transport = context;

	(void)fd;
	(void)what;
	transport->has_work = true;
}

/* NULL if libmicrohttpd cannot start. */
static struct http_transport *transport_create(struct http_server *server)
{
	struct http_transport *transport = NEW(struct http_transport);

	transport->daemon = MHD_start_daemon(
		MHD_USE_EPOLL | MHD_USE_NO_LISTEN_SOCKET | MHD_ALLOW_SUSPEND_RESUME, 0, NULL, NULL,
		direct_request_advance, server, MHD_OPTION_NOTIFY_COMPLETED,
		direct_request_complete, server, MHD_OPTION_NOTIFY_CONNECTION, on_connection,
		&transport->connections, MHD_OPTION_UNESCAPE_CALLBACK, leave_escaped, NULL,
		MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)IDLE_SECONDS, MHD_OPTION_CONNECTION_LIMIT,
		(unsigned)MAX_CONNECTIONS, MHD_OPTION_CONNECTION_MEMORY_LIMIT, (size_t)HEAD_BYTES,
		MHD_OPTION_STRICT_FOR_CLIENT, 1, MHD_OPTION_END);
	if (!transport->daemon) {
		free(transport);
		return NULL;
	}
	int fd = MHD_get_daemon_info(transport->daemon, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd;

	list_init(&transport->suspended);
	list_init(&transport->disconnected.entries);
	http_connections_init(&transport->connections);
	transport->on_activity = memory_require(
		event_new(server->events, fd, EV_READ | EV_PERSIST, on_event, transport));
	transport->on_timeout = memory_require(evtimer_new(server->events, on_event, transport));
	event_add(transport->on_activity, NULL);
	return transport;
}

static void transport_free(struct http_transport *transport)
{
	/* Stopping libmicrohttpd with a connection suspended would abort the process. */
	while (!list_empty(&transport->suspended) || transport->has_work) {
		list_each(request, &transport->suspended, struct direct_request, among_suspended)
			exchange_abort(&request->exchange, reply_as_stopping);
		transport->has_work = false;
		MHD_run(transport->daemon);
	}
	event_free(transport->on_activity);
	event_free(transport->on_timeout);
	MHD_stop_daemon(transport->daemon);
	http_connections_free(&transport->connections);
	free(transport);
}

struct http_server *http_server_create(struct event_base *events, struct admin *admin,
				       const struct http_api *api, struct status *status)
{
	struct http_server *server = NEW(struct http_server);

	json_set_alloc_funcs(memory_allocate, free);
	*server = (struct http_server){.events = events, .admin = admin, .api = api};
	server->transport = transport_create(server);
	if (!server->transport) {
		status_set(status, STATUS_SYSTEM,
			   "Cannot start the HTTP service; raise the limit on open files.");
		free(server);
		return NULL;
	}
	server->console_policy = console_page_policy();
	idempotency_table_init(&server->idempotency);
	return server;
}

void http_server_free(struct http_server *server)
{
	transport_free(server->transport);
	free(server->console_policy);
	free(server);
}

void http_server_accept(struct http_server *server, struct http_arrival arrival)
{
	struct http_transport *transport = server->transport;

	http_connection_add(&transport->connections, &arrival);
	/* At its limit on connections, libmicrohttpd closes the socket itself. */
	if (MHD_add_connection(transport->daemon, arrival.fd, arrival.peer, arrival.peer_length) !=
	    MHD_YES)
		http_connection_remove(&transport->connections, arrival.fd);
	transport->has_work = true;
}

void http_server_run_waiting(struct http_server *server)
{
	http_connections_expire(&server->transport->connections, server->admin->settings);
	disconnects_run(server->transport);
	idempotency_run(&server->idempotency);
}

void http_server_run_io(struct http_server *server)
{
	struct http_transport *transport = server->transport;
	MHD_UNSIGNED_LONG_LONG delay_ms;

	if (!transport->has_work)
		return;
	transport->has_work = false;
	MHD_run(transport->daemon);
	if (MHD_get_timeout(transport->daemon, &delay_ms) == MHD_YES)
		event_add(transport->on_timeout,
			  &(struct timeval){.tv_sec = (time_t)(delay_ms / 1000),
					    .tv_usec = (suseconds_t)(delay_ms % 1000 * 1000)});
}

bool http_server_has_work(const struct http_server *server)
{
	return server->transport->has_work || !list_empty(&server->idempotency.woken);
}
