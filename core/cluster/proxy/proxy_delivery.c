/* What legs send to a proxy's consumers. */
#include "cluster/proxy/proxy.h"

void proxy_reopen_window(struct proxy *proxy, unsigned node_index)
{
	struct limb *limb = &proxy->limbs[node_index];

	if (proxy->writable && limb->received_bytes >= WINDOW_STEP_BYTES) {
		proxy_send(proxy, node_index,
			   &(struct frame){FRAME_DELIVERY_WINDOW, .count = limb->received_bytes},
			   NULL);
		limb->received_bytes = 0;
	}
}

static uint64_t keep_handout(struct proxy_tap *tap, const struct frame *frame)
{
	struct proxy *proxy = tap->consumer->proxy;
	struct cluster *cluster = proxy->cluster;
	struct handout *handout = NEW(struct handout);

	*handout = (struct handout){.tap = tap, .tag = frame->tag, .leg_tag = frame->tag};
	if (tap->consumer->ack_mode == ACK_RANGES)
		handout->tag = cluster->last_tag =
			node_next_id(cluster->self.node_index, cluster->last_tag);
	/* It may have come by another queue before its last leg has said that it has left. */
	id_map_remove(&proxy->handouts, handout->tag);
	id_map_put(&proxy->handouts, handout->tag, handout);
	id_map_put(&tap->handouts, handout->leg_tag, handout);
	list_append(&tap->consumer->handouts, &handout->link);
	return handout->tag;
}

struct showing {
	const struct proxy_consumer *consumer;
	struct delivery_info handover;
};

static void show(void *context, const struct envelope *envelope)
{
	const struct showing *showing = context;

	showing->consumer->proxy->events->deliver(showing->consumer->context, envelope,
						  showing->handover);
}

/* Each of several taps is asked for all that the consumer wants, so some may come on top of that.
 */
static void send_back(struct proxy_tap *tap, const struct frame *delivery)
{
	struct frame frame = {
		tap->consumer->ack_mode == ACK_RANGES ? FRAME_SETTLE_RANGE : FRAME_SETTLE,
		.tap = tap->number, .tag = delivery->tag, .count = 1, .outcome = OUTCOME_UNSEEN};

	proxy_send(tap->consumer->proxy, (unsigned)tap->node_index, &frame, NULL);
}

static void deliver(struct proxy_tap *tap, const struct frame *frame)
{
	struct proxy_consumer *consumer = tap->consumer;
	struct showing showing = {consumer, {frame->tag, frame->settled, frame->first_of_group}};
	bool is_kept = !frame->settled || consumer->ack_mode == ACK_RANGES;
	bool was_wanted = consumer->prefetch || consumer->credit || consumer->pulling;

	if (!proxy_consumer_is_open(consumer))
		return;
	tap->received++;
	tap->received_to_settle += is_kept;
	if (!was_wanted && !frame->settled && consumer->ack_mode != ACK_CUMULATIVE) {
		send_back(tap, frame);
		return;
	}
	consumer->pulling = false;
	consumer->credit -= consumer->credit > 0;
	if (consumer->tap_count > 1 && !consumer->prefetch && !consumer->credit) {
		wish_renew(consumer);
		wish_tell(consumer);
	}
	if (is_kept)
		showing.handover.tag = keep_handout(tap, frame);
	consumer->proxy->highest_delivered_id =
		MAX(consumer->proxy->highest_delivered_id, frame->id);
	frame_show(frame, show, &showing);
}

void consumers_take(struct proxy *proxy, unsigned node_index, const struct frame *frame)
{
	struct proxy_tap *tap = id_map_get(&proxy->taps_by_number, frame->tap);
	struct handout *handout = tap ? id_map_get(&tap->handouts, frame->tag) : NULL;
	struct status room;

	if (frame->type == FRAME_DELIVER) {
		if (tap)
			deliver(tap, frame);
		proxy->limbs[node_index].received_bytes += (uint32_t)frame_weight(frame);
		if (!proxy->departed)
			proxy_reopen_window(proxy, node_index);
	} else if (frame->type == FRAME_RELEASED && handout) {
		handout_free(proxy, handout);
	} else if (frame->type == FRAME_EXHAUSTED && tap && frame->number == tap->consumer->round) {
		tap->exhausted = true;
		wish_review(tap->consumer);
	} else if (frame->type == FRAME_CANCELLED && tap && frame->code == STATUS_UNAVAILABLE) {
		tap_loosen(tap);
	} else if (frame->type == FRAME_CANCELLED && tap && frame->code) {
		proxy_consumer_cancel(tap->consumer, frame_status(frame, &room));
	}
}
