/* Fuzzes REST parameters, bodies and imports, through the real HTTP service and operations. */
#include <sys/eventfd.h>
#include <sys/un.h>
#include <unistd.h>

#include "admin/alerts/alert_list.h"
#include "admin/alerts/monitor.h"
#include "admin/audit/audit.h"
#include "admin/audit/audit_logins.h"
#include "admin/bridges/bridge_list.h"
#include "admin/factories/factories.h"
#include "auth/crypto/keyring.h"
#include "fuzz/fixture.h"
#include "http/api/resources.h"
#include "http/service.h"
#include "os/file.h"
#include "sim/fail.h"

enum {
	MAX_TURNS = 12
};

struct service {
	struct fixture fixture;
	struct admin admin;
	struct http_service *http;
};

/* State that all inputs share. */
static struct {
	struct settings settings;
	struct event_base *events;
	struct auth *auth;
} shared;

static void never_connect(struct connector *connector, struct connect_request *connect_request)
{
	(void)connector;
	(void)connect_request;
}

static void forget(struct connect_request *connect_request)
{
	(void)connect_request;
}

static void open_service(struct service *service)
{
	static struct connector connector = {.start = never_connect, .cancel = forget};
	struct status status;

	fixture_open(&service->fixture);
	if (!shared.events) {
		settings_init(&shared.settings);
		shared.events = event_base_new();
		shared.auth = auth_create(eventfd(0, EFD_NONBLOCK), NULL, &shared.settings, NULL,
					  &status);
	}
	service->admin = (struct admin){.broker = service->fixture.broker,
					.auth = shared.auth,
					.login_sessions = login_sessions_create(),
					.local = principal_create(SLICE("local"), ROLE_ADMIN),
					.log = &service->fixture.log,
					.settings = &shared.settings,
					.connector = &connector,
					.node_name = "fuzz",
					.host_name = "fuzz",
					.addresses = {"[::1]:1", "", "", ""}};
	service->admin.audit = audit_create(&service->admin);
	service->admin.audit_logins = audit_logins_create(&service->admin);
	service->admin.alert_monitor = alert_monitor_create(&service->admin);
	service->admin.keyring = keyring_open("/nonexistent", SLICE("secret"), service->admin.log);
	service->http = http_service_create(shared.events, &service->admin, &status);
	expect(service->http, "%s", status.detail);
}

static void close_service(struct service *service)
{
	broker_stop(service->fixture.broker);
	fixture_run(&service->fixture, 0);
	http_service_free(service->http);
	login_sessions_free(service->admin.login_sessions);
	principal_release(service->admin.local);
	bridges_free(&service->admin);
	alerts_free(&service->admin);
	alert_monitor_free(service->admin.alert_monitor);
	factories_free(&service->admin);
	keyring_free(service->admin.keyring);
	audit_logins_free(service->admin.audit_logins);
	audit_free(service->admin.audit);
	id_map_free(&service->admin.receive_leases);
	fixture_close(&service->fixture);
}

/* Returns the HTTP status, or 0 if the request is still waiting. */
static unsigned send_request(struct service *service, const char *line, struct slice body)
{
	struct sockaddr_un local = {.sun_family = AF_UNIX};
	char response[sizeof("HTTP/1.1 200")] = "";
	struct buffer request = {0};
	int pair[2];

	expect(!socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, pair), "no descriptor is left");
	buffer_printf(&request, "%s HTTP/1.1\r\nHost: localhost\r\nContent-Length: %zu\r\n\r\n",
		      line, body.length);
	buffer_add(&request, body);
	file_write_all(pair[0], buffer_slice(&request));
	http_service_accept(service->http, (struct http_arrival){pair[1], (struct sockaddr *)&local,
								 .peer_length = sizeof(local)});
	for (int turn = 0; turn < MAX_TURNS && (!*response || http_service_has_work(service->http));
	     turn++) {
		event_base_loop(shared.events, EVLOOP_ONCE | EVLOOP_NONBLOCK);
		http_service_run(service->http);
		fixture_run(&service->fixture, 10);
		if (!*response)
			(void)!read(pair[0], response, sizeof(response) - 1);
	}
	close(pair[0]);
	buffer_free(&request);

	unsigned status =
		*response ? (unsigned)strtoul(response + strlen("HTTP/1.1 "), NULL, 10) : 0;

	expect(status != 500, "%s gets a server error", line);
	return status;
}

void fuzz_import(struct slice input)
{
	struct service service;

	open_service(&service);
	if (send_request(&service,
			 input.length % 2
				 ? "POST /api/v1/queues/q/import"
				 : "POST /api/v1/queues/q/import?skip_bad=true&in_batches=true",
			 input) == 200)
		send_request(&service, "GET /api/v1/queues/q/export", SLICE(""));
	close_service(&service);
}

/* These routes would let the fuzzer name files and servers, or change the shared state. */
static bool is_excluded(const struct http_route *route)
{
	return strstr(route->path, "settings") || strstr(route->path, "reload") ||
	       strstr(route->path, "backup") || strstr(route->path, "users") ||
	       strstr(route->path, "alerts/{name}/test");
}

static void add_path(struct buffer *line, const struct http_route *route, bool of_topic)
{
	struct slice rest = slice_of(route->path);

	buffer_printf(line, "%s %s", route->method, slice_take_prefix(&rest, "/") ? "" : "/api/v1");
	for (struct slice part; slice_next_part(&rest, '/', &part);) {
		if (slice_is(part, "D"))
			buffer_add_string(line, of_topic ? "/topics/x" : "/queues/x");
		else if (slice_is(part, "S") || slice_is(part, "P"))
			buffer_add_string(line,
					  of_topic ? "/topics/x/subscriptions/x" : "/queues/x");
		else if (slice_is(part, "{id}"))
			buffer_add_string(line, "/2");
		else
			buffer_printf(line, "/%.*s",
				      SLICE_ARGS(slice_has(part, '{') ? SLICE("x") : part));
	}
}

/* The input is two bytes that choose the route, a query, a line break and a body. */
void fuzz_request(struct slice input)
{
	if (input.length < 2)
		return;

	const struct http_route *route =
		route_at(&rest_api, (uint8_t)input.data[0] % route_count(&rest_api));
	struct buffer line = {0};
	struct service service;
	struct slice query;
	struct slice body;

	if (is_excluded(route))
		return;
	slice_cut(slice_skip(input, 2), '\n', &query, &body);
	add_path(&line, route, input.data[1] & 1);
	buffer_add_byte(&line, '?');
	for (size_t i = 0; i < query.length; i++)
		buffer_printf(&line, (uint8_t)query.data[i] <= ' ' ? "%%%02x" : "%c",
			      (uint8_t)query.data[i]);
	open_service(&service);
	send_request(&service, "POST /api/v1/queues/x/messages",
		     SLICE("[{\"body\": \"a\", \"properties\": {\"i\": 1}}, {\"body\": \"b\", "
			   "\"delay_ms\": "
			   "900}]"));
	send_request(&service, "PUT /api/v1/topics/x/subscriptions/x", SLICE(""));
	send_request(&service, buffer_string(&line), body);
	close_service(&service);
	buffer_free(&line);
}
