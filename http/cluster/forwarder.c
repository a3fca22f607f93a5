#include "http/cluster/forwarder.h"

#include "http/server/route.h"
#include "http/service.h"

static struct forwarder *forwarder_of(struct rpc_channel *courier)
{
	return CONTAINER_OF(courier, struct forwarder, courier);
}

static void on_frame(struct rpc_channel *courier, unsigned node_index, struct slice bytes)
{
	struct rpc_frame frame = rpc_frame_decode(bytes);

	if (frame.kind >= RPC_RESPONSE)
		forward_out_receive(forwarder_of(courier), node_index, &frame, bytes);
	else
		forward_in_receive(forwarder_of(courier), &frame);
}

static void on_lost(struct rpc_channel *courier, unsigned node_index)
{
	forward_in_node_lost(forwarder_of(courier), node_index);
	forward_out_node_lost(forwarder_of(courier), node_index);
}

static void on_retry(evutil_socket_t fd, short what, void *forwarder)
{
	(void)fd;
	(void)what;
	((struct forwarder *)forwarder)->retry_is_due = true;
}

struct forwarder *forwarder_create(struct http_service *server)
{
	struct forwarder *forwarder = NEW(struct forwarder);

	*forwarder =
		(struct forwarder){{on_frame, on_lost}, server, .cluster = server->admin->cluster};
	forwarder->on_retry = memory_require(
		evtimer_new(event_get_base(server->on_activity), on_retry, forwarder));
	list_init(&forwarder->outgoing);
	list_init(&forwarder->incoming);
	list_init(&forwarder->due_incoming);
	cluster_set_rpc_channel(forwarder->cluster, &forwarder->courier);
	return forwarder;
}

void forwarder_close(struct forwarder *forwarder)
{
	cluster_set_rpc_channel(forwarder->cluster, NULL);
	list_each(incoming, &forwarder->incoming, struct forward_in, link)
		forward_in_free(incoming);
}

void forwarder_free(struct forwarder *forwarder)
{
	if (!forwarder)
		return;
	event_free(forwarder->on_retry);
	id_map_free(&forwarder->outgoing_by_number);
	id_map_free(&forwarder->incoming_by_number);
	free(forwarder);
}

void forwarder_run(struct forwarder *forwarder)
{
	if (forwarder->retry_is_due) {
		forwarder->retry_is_due = false;
		forward_out_retry_all(forwarder);
	}
	forward_in_run_due(forwarder);
}

static void on_posted(struct forward_in *incoming)
{
	struct request *request = incoming->context;
	struct status refusal;
	json_t *problem = input_parse(buffer_slice(&incoming->answer), "answer", &refusal);

	status_set(&refusal, STATUS_INVALID, "%s: %.*s", incoming->exchange->call.principal->name,
		   SLICE_ARGS(input_slice(json_object_get(problem, "detail"))));
	request->done(request,
		      incoming->exchange->http_status >= MHD_HTTP_BAD_REQUEST ? &refusal : NULL);
	json_decref(problem);
}

void http_service_post(struct http_service *server, const struct admin_op *call, const char *route,
		       struct slice body, struct request *request)
{
	struct forward_in *incoming =
		forward_in_create(server->forwarder, route_find(SLICE("POST"), slice_of(route)),
				  call->principal, slice_of(call->peer));

	incoming->done = on_posted;
	incoming->context = request;
	buffer_add(&incoming->exchange->body, body);
	forward_out_begin(incoming->exchange);
}
