#include "cluster/proxy/proxy_service.h"

#include "base/fields.h"
#include "broker/services/service.h"
#include "cluster/link/flow_control.h"
#include "cluster/proxy/pipeline.h"
#include "cluster/proxy/proxy_api.h"
#include "cluster/proxy/proxy_consumer.h"

/* A request, until every node has answered it. */
struct service_exchange {
	struct blob *frame;
	struct buffer parts;
};

static void on_answered(struct proxy *proxy, struct proxy_call *call)
{
	struct service_exchange *exchange = call->context;
	struct frame frame = frame_from_blob(exchange->frame);
	struct message *request = memory_require(message_restore(frame.head, NULL));
	struct send_spec last = {.address = request->headers.reply_to};

	if (!call->refusal && !proxy->ended)
		last.message = service_closing_reply(proxy_broker(proxy), frame_address(&frame),
						     request, buffer_slice(&exchange->parts));
	if (last.message)
		proxy_send_message((struct session *)proxy, &last, NULL);
	message_release(last.message);
	message_release(request);
	blob_release(exchange->frame);
	buffer_free(&exchange->parts);
	free(exchange);
}

/* A slot without an owner would leave its destinations out of the answer. */
static bool attempt_request(struct proxy *proxy, struct proxy_op *op)
{
	for (unsigned slot = 0; slot < SLOT_COUNT; slot++)
		if (proxy->blocking_calls || proxy_route_slot(proxy, slot) < 0)
			return false;
	peers_each(peer, proxy->owner->peers)
		proxy_send_frame(proxy, peer->node_index, &op->frame, op->call);
	return true;
}

void proxy_service_request(struct proxy *proxy, const struct send_spec *spec,
			   struct request *request)
{
	struct service_exchange *exchange = NEW(struct service_exchange);
	struct proxy_op op = {
		.attempt = attempt_request,
		.call = proxy_call_create(proxy, request),
		.frame = {FRAME_SERVICE, FRAME_ADDRESS(spec->address), .head = spec->message->head},
	};

	exchange->frame = frame_to_blob(&op.frame);
	op.call->context = exchange;
	op.call->on_finish = on_answered;
	pipeline_submit(proxy, &op);
}

/* `count` is what the reply took of the window of the node `node_index`. */
static bool attempt_reopen(struct proxy *proxy, struct proxy_op *op)
{
	for (unsigned node_index = 0; node_index < MAX_NODES; node_index++)
		if (proxy->nodes[node_index].in_flight_send_bytes >= WINDOW_BYTES)
			return false;
	if (proxy->nodes[op->frame.node_index].open) {
		proxy->nodes[op->frame.node_index].accepted_delivery_bytes +=
			(uint32_t)op->frame.count;
		proxy_reopen_window(proxy, (unsigned)op->frame.node_index);
	}
	return true;
}

void proxy_service_receive_reply(struct proxy *proxy, unsigned node_index,
				 const struct frame *frame)
{
	const struct proxy_call *call = id_map_get(&proxy->calls_by_number, frame->call);

	if (proxy->ended || !call || call->on_finish != on_answered)
		return;

	struct service_exchange *exchange = call->context;
	struct frame request = frame_from_blob(exchange->frame);
	struct send_spec reply = {
		.address = frame_address(frame),
		.message = memory_require(message_restore(frame->head, &frame->body))};

	if (service_has_partial_replies(frame_address(&request)))
		fields_add_sized(&exchange->parts, reply.message->body);
	else
		proxy_send_message((struct session *)proxy, &reply, NULL);
	message_release(reply.message);
	pipeline_submit(proxy, &(struct proxy_op){.attempt = attempt_reopen,
						  .frame = {.node_index = node_index,
							    .count = flow_control_cost(frame)}});
}
