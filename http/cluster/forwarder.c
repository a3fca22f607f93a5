#include "http/cluster/forwarder.h"

#include "http/cluster/forward_in.h"
#include "http/cluster/forward_out.h"
#include "http/cluster/owner.h"

static struct forwarder *forwarder_of_channel(struct rpc_channel *channel)
{
	return CONTAINER_OF(channel, struct forwarder, channel);
}

static void on_frame(struct rpc_channel *channel, unsigned node_index, struct slice bytes)
{
	struct rpc_frame frame = rpc_frame_decode(bytes);

	if (frame.kind >= RPC_RESPONSE)
		forward_out_receive(forwarder_of_channel(channel), node_index, &frame, bytes);
	else
		forward_in_receive(forwarder_of_channel(channel), &frame);
}

static void on_lost(struct rpc_channel *channel, unsigned node_index)
{
	forward_in_node_lost(forwarder_of_channel(channel), node_index);
	forward_out_node_lost(forwarder_of_channel(channel), node_index);
}

static void on_retry(evutil_socket_t fd, short what, void *forwarder)
{
	(void)fd;
	(void)what;
	((struct forwarder *)forwarder)->retry_is_due = true;
}

struct forwarder *forwarder_create(struct http_server *server)
{
	struct forwarder *forwarder = NEW(struct forwarder);

	*forwarder = (struct forwarder){
		.ops =
			{
				.dispatch = forward_out_begin,
				.is_owner = owner_is_this_node,
				.is_pending = forward_out_is_pending,
				.upload = forward_out_upload,
				.end = forward_out_end,
			},
		.channel = {.receive = on_frame, .lost = on_lost},
		.server = server,
		.cluster = server->admin->cluster,
	};
	server->cluster = &forwarder->ops;
	forwarder->on_retry = memory_require(evtimer_new(server->events, on_retry, forwarder));
	list_init(&forwarder->outgoing);
	list_init(&forwarder->incoming);
	list_init(&forwarder->due_incoming);
	cluster_set_rpc_channel(forwarder->cluster, &forwarder->channel);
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

struct forwarder *forwarder_of(const struct exchange *exchange)
{
	return CONTAINER_OF(exchange->server->cluster, struct forwarder, ops);
}
