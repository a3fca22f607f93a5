#include "http/service.h"

#include "http/api/events.h"
#include "http/api/resources.h"
#include "http/cluster/forward_in.h"
#include "http/cluster/forward_out.h"

struct http_service {
	struct http_server *server;
	struct event_feed *feed;
	struct forwarder *forwarder; /* NULL outside a cluster */
};

struct http_service *http_service_create(struct event_base *events, struct admin *admin,
					 struct status *status)
{
	struct http_server *server = http_server_create(events, admin, &rest_api, status);

	if (!server)
		return NULL;

	struct http_service *service = NEW(struct http_service);

	service->server = server;
	service->feed = server->feed = event_feed_create();
	return service;
}

void http_service_join(struct http_service *service)
{
	service->forwarder = forwarder_create(service->server);
}

void http_service_free(struct http_service *service)
{
	if (!service)
		return;
	if (service->forwarder)
		forwarder_close(service->forwarder);
	http_server_free(service->server);
	event_feed_free(service->feed);
	forwarder_free(service->forwarder);
	free(service);
}

static void on_posted(struct forward_in *incoming)
{
	const struct exchange *exchange = &incoming->exchange;
	struct request *request = incoming->context;
	struct status refusal;
	json_t *problem = input_parse(buffer_slice(&exchange->response.body), "answer", &refusal);

	status_set(&refusal, STATUS_INVALID, "%s: %.*s", exchange->op.principal->name,
		   SLICE_ARGS(input_slice(json_object_get(problem, "detail"))));
	request->done(request, exchange->response.status >= MHD_HTTP_BAD_REQUEST ? &refusal : NULL);
	json_decref(problem);
}

void http_service_post(struct http_service *service, const struct admin_op *op, const char *route,
		       struct slice body, struct request *request)
{
	struct forward_in *incoming = forward_in_create(
		service->forwarder, route_find(&rest_api, SLICE("POST"), slice_of(route)),
		op->principal, slice_of(op->peer));

	incoming->done = on_posted;
	incoming->context = request;
	buffer_add(&incoming->exchange.body, body);
	forward_out_begin(&incoming->exchange);
}

void http_service_accept(struct http_service *service, struct http_arrival arrival)
{
	http_server_accept(service->server, arrival);
}

void http_service_run(struct http_service *service)
{
	http_server_run_waiting(service->server);
	event_feed_run(service->feed);
	if (service->forwarder)
		forwarder_run(service->forwarder);
	http_server_run_io(service->server);
}

bool http_service_has_work(const struct http_service *service)
{
	return http_server_has_work(service->server) || event_feed_has_work(service->feed) ||
	       (service->forwarder && !list_empty(&service->forwarder->due_incoming));
}
