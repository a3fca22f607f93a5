#include "http/network.h"

#include "http/routes.h"
#include "http/server.h"

static struct network *network_of(struct courier *courier)
{
	return CONTAINER_OF(courier, struct network, courier);
}

static void on_note(struct courier *courier, unsigned node_index, struct slice bytes)
{
	struct note note = note_decode(bytes);

	if (note.kind >= NOTE_ANSWER)
		commissions_take(network_of(courier), node_index, &note, bytes);
	else
		errands_take(network_of(courier), &note);
}

static void on_lost(struct courier *courier, unsigned node_index)
{
	errands_lose_seat(network_of(courier), node_index);
	commissions_lose_seat(network_of(courier), node_index);
}

static void on_retry(evutil_socket_t fd, short what, void *network)
{
	(void)fd;
	(void)what;
	((struct network *)network)->retry_is_due = true;
}

struct network *network_create(struct http_server *server)
{
	struct network *network = NEW(struct network);

	*network = (struct network){{on_note, on_lost}, server, .cluster = server->admin->cluster};
	network->on_retry =
		memory_require(evtimer_new(event_get_base(server->on_activity), on_retry, network));
	list_init(&network->all_commissions);
	list_init(&network->all_errands);
	list_init(&network->due_errands);
	cluster_set_courier(network->cluster, &network->courier);
	return network;
}

void network_close(struct network *network)
{
	cluster_set_courier(network->cluster, NULL);
	list_each(errand, &network->all_errands, struct errand, link)
		errand_free(errand);
}

void network_free(struct network *network)
{
	if (!network)
		return;
	event_free(network->on_retry);
	id_map_free(&network->commissions);
	id_map_free(&network->errands);
	free(network);
}

void network_run(struct network *network)
{
	if (network->retry_is_due) {
		network->retry_is_due = false;
		commissions_retry(network);
	}
	errands_run(network);
}

static void on_posted(struct errand *errand)
{
	struct request *request = errand->context;
	struct status refusal;
	json_t *problem = input_parse(buffer_slice(&errand->answer), "answer", &refusal);

	status_set(&refusal, STATUS_INVALID, "%s: %.*s", errand->exchange->call.principal->name,
		   SLICE_ARGS(input_slice(json_object_get(problem, "detail"))));
	request->done(request,
		      errand->exchange->http_status >= MHD_HTTP_BAD_REQUEST ? &refusal : NULL);
	json_decref(problem);
}

void http_server_post(struct http_server *server, const struct admin_op *call, const char *route,
		      struct slice body, struct request *request)
{
	struct errand *errand =
		errand_create(server->network, route_find(SLICE("POST"), slice_of(route)),
			      call->principal, slice_of(call->peer));

	errand->done = on_posted;
	errand->context = request;
	buffer_add(&errand->exchange->body, body);
	commission_begin(errand->exchange);
}
