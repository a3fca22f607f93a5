#include "http/standby_server.h"

#include <microhttpd.h>

#include "base/limits.h"
#include "format/base_path.h"
#include "http/json/output.h"
#include "http/server/direct_request.h"

enum {
	/* Connections that were cut off at the limit on peers take a moment to close. */
	MAX_CONNECTIONS = 2 * LIMIT_UNAUTHENTICATED_PEERS,
	HEAD_BYTES = 128 * KIB,
	REVIEW_EVERY_MS = 1000,
};

/* How soon a client or a browser should ask again. */
#define RETRY_SECONDS "5"

/* The page needs no script and no other file, so it works under any path. */
static const char page[] =
	"<!doctype html>\n"
	"<html lang=\"en\">\n"
	"<meta charset=\"utf-8\">\n"
	"<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
	"<link rel=\"icon\" href=\"data:,\">\n"
	"<title>Standby · Penstock</title>\n"
	"<style>\n"
	":root { color-scheme: light dark; font: 16px/1.6 system-ui, sans-serif; }\n"
	"main { max-width: 36rem; margin: 12vh auto; padding: 0 1rem; }\n"
	"h1, h2 { font-size: 1.3rem; margin: 2.5rem 0 0.5rem; }\n"
	"</style>\n"
	"<main>\n"
	"<h1>This Penstock broker is a standby</h1>\n"
	"<p>It takes over when the active broker stops. Until then, open the console of the active "
	"broker. This page turns into the console after a takeover.</p>\n"
	"<div lang=\"ja\">\n"
	"<h2>この Penstock ブローカーはスタンバイです</h2>\n"
	"<p>稼働中のブローカーが停止すると、処理を引き継ぎます。"
	"それまでは、稼働中のブローカーのコンソールを開いてください。"
	"引き継ぎが終わると、このページはコンソールに切り替わります。</p>\n"
	"</div>\n"
	"</main>\n"
	"</html>\n";

struct standby_server {
	const struct settings *settings;
	struct MHD_Daemon *daemon;
	struct http_connections connections;
	struct event *on_activity;
	struct event *on_timeout;
};

/* Every response closes its connection, so that the next request can reach the broker itself. */
static struct MHD_Response *response_of(const char *content_type, struct slice body)
{
	const char *const headers[][2] = {
		{"Content-Type", content_type}, {"X-Content-Type-Options", "nosniff"},
		{"Cache-Control", "no-store"},  {"X-Frame-Options", "DENY"},
		{"Connection", "close"},
	};
	struct MHD_Response *response = memory_require(MHD_create_response_from_buffer(
		body.length, (void *)body.data, MHD_RESPMEM_MUST_COPY));

	for (size_t i = 0; i < COUNT_OF(headers); i++)
		MHD_add_response_header(response, headers[i][0], headers[i][1]);
	return response;
}

/* Takes the value. */
static struct MHD_Response *json_response(const char *content_type, json_t *value)
{
	struct buffer text = {0};

	output_add_line(&text, value);

	struct MHD_Response *response = response_of(content_type, buffer_slice(&text));

	buffer_free(&text);
	return response;
}

static struct MHD_Response *problem_response(void)
{
	struct status refusal;

	status_set(&refusal, STATUS_UNAVAILABLE,
		   "This broker is a standby, and serves only after it has taken over; use the "
		   "active broker.");

	const struct status_description *about = status_describe(refusal.code);
	json_t *problem = json_pack(
		"{s:i, s:s, s:s, s:s}", "status", about->http_status, "code", about->code, "title",
		MHD_get_reason_phrase_for(about->http_status), "detail", refusal.detail);

	output_set_template(problem, slice_of(refusal.detail), &refusal.spans);
	return json_response("application/problem+json", problem);
}

static struct MHD_Response *page_response(void)
{
	struct MHD_Response *response = response_of("text/html; charset=utf-8", slice_of(page));

	MHD_add_response_header(response, "Content-Security-Policy",
				"default-src 'none'; img-src data:; style-src 'unsafe-inline'");
	MHD_add_response_header(response, "Refresh", RETRY_SECONDS);
	return response;
}

/* Takes the response. */
static enum MHD_Result respond(struct MHD_Connection *mhd, unsigned http_status,
			       struct MHD_Response *response)
{
	enum MHD_Result result = MHD_queue_response(mhd, http_status, response);

	MHD_destroy_response(response);
	return result;
}

static enum MHD_Result answer(const struct standby_server *server, struct MHD_Connection *mhd,
			      struct slice method, struct slice path)
{
	struct slice accept = slice_of(MHD_lookup_connection_value(mhd, MHD_HEADER_KIND, "Accept"));
	bool reads = slice_is(method, "GET") || slice_is(method, "HEAD");

	if (!slice_is(path, "/healthz"))
		slice_take_prefix(&path,
				  base_path_of_setting(server->settings->http_base_path).text);
	if (reads && slice_is(path, "/healthz"))
		return respond(
			mhd, MHD_HTTP_OK,
			json_response("application/json", json_pack("{s:s}", "status", "standby")));

	struct MHD_Response *response = reads && slice_contains(accept, SLICE("text/html"))
						? page_response()
						: problem_response();

	MHD_add_response_header(response, "Retry-After", RETRY_SECONDS);
	return respond(mhd, MHD_HTTP_SERVICE_UNAVAILABLE, response);
}

/* Reads the body to its end, since closing with unread input can cost the client its response. */
static enum MHD_Result on_request(void *server, struct MHD_Connection *mhd, const char *path,
				  const char *method, const char *version, const char *upload,
				  size_t *upload_bytes, void **state)
{
	(void)version;
	(void)upload;
	if (*state && !*upload_bytes)
		return answer(server, mhd, slice_of(method), slice_of(path));
	*state = server;
	*upload_bytes = 0;
	return MHD_YES;
}

static void on_connection(void *connections, struct MHD_Connection *mhd, void **state,
			  enum MHD_ConnectionNotificationCode what)
{
	(void)state;
	if (what == MHD_CONNECTION_NOTIFY_CLOSED)
		http_connection_remove(connections, direct_request_fd(mhd));
}

static void on_event(evutil_socket_t fd, short what, void *context)
{
	struct standby_server *server = context;
	MHD_UNSIGNED_LONG_LONG delay_ms = REVIEW_EVERY_MS;

	(void)fd;
	(void)what;
	http_connections_expire(&server->connections, server->settings);
	MHD_run(server->daemon);
	if (MHD_get_timeout(server->daemon, &delay_ms) != MHD_YES &&
	    !server->connections.by_fd.count)
		return;
	delay_ms = MIN(delay_ms, REVIEW_EVERY_MS);
	event_add(server->on_timeout,
		  &(struct timeval){.tv_sec = (time_t)(delay_ms / 1000),
				    .tv_usec = (suseconds_t)(delay_ms % 1000 * 1000)});
}

struct standby_server *standby_server_create(struct event_base *events,
					     const struct settings *settings, struct status *status)
{
	struct standby_server *server = NEW(struct standby_server);

	json_set_alloc_funcs(memory_allocate, free);
	server->daemon = MHD_start_daemon(
		MHD_USE_EPOLL | MHD_USE_NO_LISTEN_SOCKET, 0, NULL, NULL, on_request, server,
		MHD_OPTION_NOTIFY_CONNECTION, on_connection, &server->connections,
		MHD_OPTION_CONNECTION_LIMIT, (unsigned)MAX_CONNECTIONS,
		MHD_OPTION_CONNECTION_MEMORY_LIMIT, (size_t)HEAD_BYTES, MHD_OPTION_END);
	if (!server->daemon) {
		status_set(status, STATUS_SYSTEM,
			   "Cannot start the HTTP service; raise the limit on open files.");
		free(server);
		return NULL;
	}
	int fd = MHD_get_daemon_info(server->daemon, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd;

	server->settings = settings;
	http_connections_init(&server->connections);
	server->on_activity =
		memory_require(event_new(events, fd, EV_READ | EV_PERSIST, on_event, server));
	server->on_timeout = memory_require(evtimer_new(events, on_event, server));
	event_add(server->on_activity, NULL);
	return server;
}

void standby_server_free(struct standby_server *server)
{
	if (!server)
		return;
	event_free(server->on_activity);
	event_free(server->on_timeout);
	MHD_stop_daemon(server->daemon);
	http_connections_free(&server->connections);
	free(server);
}

void standby_server_accept(struct standby_server *server, struct http_arrival arrival)
{
	http_connection_add(&server->connections, &arrival);
	/* At its limit on connections, libmicrohttpd closes the socket itself. */
	if (MHD_add_connection(server->daemon, arrival.fd, arrival.peer, arrival.peer_length) !=
	    MHD_YES)
		http_connection_remove(&server->connections, arrival.fd);
	event_add(server->on_timeout, &(struct timeval){0});
}
