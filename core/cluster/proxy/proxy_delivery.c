/* Passes deliveries and other consumer events from node sessions to the protocol. Loop thread. */
#include "cluster/link/flow_control.h"
#include "cluster/proxy/proxy_consumer.h"

void proxy_reopen_window(struct proxy *proxy, unsigned node_index)
{
	struct proxy_node *node = &proxy->nodes[node_index];

	if (proxy->writable && node->accepted_delivery_bytes >= WINDOW_STEP_BYTES) {
		proxy_send_frame(proxy, node_index,
				 &(struct frame){FRAME_DELIVERY_WINDOW,
						 .count = node->accepted_delivery_bytes},
				 NULL);
		node->accepted_delivery_bytes = 0;
	}
}

/* Returns the client's tag. A range needs tags that rise across nodes, so those are issued here. */
static uint64_t track_delivery(struct proxy_attachment *attachment, const struct frame *frame)
{
	struct proxy *proxy = attachment->consumer->proxy;
	struct proxies *proxies = proxy->owner;
	struct proxy_delivery *delivery = NEW(struct proxy_delivery);

	*delivery = (struct proxy_delivery){
		.attachment = attachment, .tag = frame->tag, .node_tag = frame->tag};
	if (attachment->consumer->ack_mode == ACK_RANGES)
		delivery->tag = proxies->last_tag =
			node_next_id(local_node_index(proxies->local), proxies->last_tag);
	/* A moved message can arrive again before its previous node has sent FRAME_RELEASED. */
	id_map_remove(&proxy->deliveries, delivery->tag);
	id_map_put(&proxy->deliveries, delivery->tag, delivery);
	id_map_put(&attachment->deliveries, delivery->node_tag, delivery);
	list_append(&attachment->consumer->deliveries, &delivery->link);
	return delivery->tag;
}

struct delivery_event {
	const struct proxy_consumer *consumer;
	struct delivery_info info;
};

static void raise_delivery_event(void *context, const struct envelope *envelope)
{
	const struct delivery_event *event = context;

	event->consumer->proxy->events->deliver(event->consumer->context, envelope, event->info);
}

/* Each attachment is sent the whole demand, so together they can deliver more than is wanted. */
static void return_unseen(struct proxy_attachment *attachment, const struct frame *delivery)
{
	struct frame frame = {attachment->consumer->ack_mode == ACK_RANGES ? FRAME_SETTLE_RANGE
									   : FRAME_SETTLE,
			      .attachment = attachment->number, .tag = delivery->tag, .count = 1,
			      .outcome = OUTCOME_UNSEEN};

	proxy_send_frame(attachment->consumer->proxy, (unsigned)attachment->node_index, &frame,
			 NULL);
}

static void deliver(struct proxy_attachment *attachment, const struct frame *frame)
{
	struct proxy_consumer *consumer = attachment->consumer;
	struct delivery_event event = {.consumer = consumer,
				       .info = {.tag = frame->tag,
						.settled = frame->settled,
						.first_of_group = frame->first_of_group}};
	bool is_tracked = !frame->settled || consumer->ack_mode == ACK_RANGES;
	bool was_wanted = consumer->prefetch || consumer->credit || consumer->pulling;

	if (!proxy_consumer_is_open(consumer))
		return;
	attachment->received++;
	attachment->received_to_settle += is_tracked;
	if (!was_wanted && !frame->settled && consumer->ack_mode != ACK_CUMULATIVE) {
		return_unseen(attachment, frame);
		return;
	}
	consumer->pulling = false;
	consumer->credit -= consumer->credit > 0;
	if (consumer->attachment_count > 1 && !consumer->prefetch && !consumer->credit) {
		proxy_demand_invalidate(consumer);
		proxy_demand_send(consumer);
	}
	if (is_tracked)
		event.info.tag = track_delivery(attachment, frame);
	consumer->proxy->highest_delivered_id =
		MAX(consumer->proxy->highest_delivered_id, frame->id);
	proxy_visit_envelope(frame, raise_delivery_event, &event);
}

void proxy_consumers_receive(struct proxy *proxy, unsigned node_index, const struct frame *frame)
{
	struct proxy_attachment *attachment =
		id_map_get(&proxy->attachments_by_number, frame->attachment);
	struct proxy_delivery *delivery =
		attachment ? id_map_get(&attachment->deliveries, frame->tag) : NULL;
	struct status storage;

	if (frame->type == FRAME_DELIVER) {
		if (attachment)
			deliver(attachment, frame);
		proxy->nodes[node_index].accepted_delivery_bytes +=
			(uint32_t)flow_control_cost(frame);
		if (!proxy->node_sessions_ended)
			proxy_reopen_window(proxy, node_index);
	} else if (frame->type == FRAME_RELEASED && delivery) {
		proxy_delivery_free(proxy, delivery);
	} else if (frame->type == FRAME_EXHAUSTED && attachment &&
		   frame->number == attachment->consumer->demand_version) {
		attachment->exhausted = true;
		proxy_demand_check_exhausted(attachment->consumer);
	} else if (frame->type == FRAME_CANCELLED && attachment &&
		   frame->code == STATUS_UNAVAILABLE) {
		/* The destination is moving to another node. */
		proxy_attachment_reroute(attachment);
	} else if (frame->type == FRAME_CANCELLED && attachment && frame->code) {
		proxy_consumer_cancel(attachment->consumer, frame_status(frame, &storage));
	}
}
