#include "cluster/node_session/node_consumer.h"

#include "cluster/link/flow_control.h"
#include "cluster/node_session/node_reply.h"
#include "cluster/node_session/node_tx.h"

struct node_consumer {
	struct link link;
	struct node_session *node_session;
	uint64_t attachment;
	struct consumer *consumer;
	uint64_t sent;           /* deliveries */
	uint64_t sent_to_settle; /* those of them that the proxy tracks */
	uint64_t demand_version; /* of the latest FRAME_DEMAND */

	/* See suspend_until_nodes_answer(). */
	struct request barrier;
	unsigned barriers_left;
};

static struct node_consumer *find_consumer(const struct node_session *node_session,
					   const struct frame *frame)
{
	return id_map_get(&node_session->consumers_by_attachment, frame->attachment);
}

static void close_consumer(struct node_consumer *node_consumer)
{
	request_abandon(&node_consumer->barrier);
	id_map_remove(&node_consumer->node_session->consumers_by_attachment,
		      node_consumer->attachment);
	list_move_last(&node_consumer->node_session->closed_consumers, &node_consumer->link);
}

static void free_closed(struct node_session *node_session)
{
	for (struct node_consumer *node_consumer;
	     (node_consumer =
		      list_take(&node_session->closed_consumers, struct node_consumer, link));)
		free(node_consumer);
}

void node_consumers_close(struct node_session *node_session)
{
	list_each(node_consumer, &node_session->consumers, struct node_consumer, link)
		close_consumer(node_consumer);
}

void node_consumers_free(struct node_session *node_session)
{
	free_closed(node_session);
	id_map_free(&node_session->consumers_by_attachment);
}

static void on_barrier(struct request *request, const struct status *refusal)
{
	struct node_consumer *node_consumer = CONTAINER_OF(request, struct node_consumer, barrier);

	(void)refusal;
	if (--node_consumer->barriers_left) {
		barrier_start(node_consumer->node_session->owner->barriers, request);
		return;
	}
	consumer_resume(node_consumer->consumer);
}

/*
 * A new consumer may belong to a client that has failed over from a hung node. It must not get
 * messages ahead of those that its old connection still holds, so it waits until every node has
 * answered or has been dropped. A node that wakes up may answer before it has read the close of
 * that connection, so it takes two barriers.
 */
static void suspend_until_nodes_answer(struct node_consumer *node_consumer)
{
	node_consumer->consumer->suspended = true;
	node_consumer->barriers_left = 2;
	node_consumer->barrier.done = on_barrier;
	barrier_start(node_consumer->node_session->owner->barriers, &node_consumer->barrier);
}

void node_consumer_subscribe(struct node_session *node_session, const struct frame *frame)
{
	struct node_consumer *node_consumer = NEW(struct node_consumer);
	struct consumer_spec spec = {
		.address = frame_address(frame),
		.selector = frame->selector,
		.durable_name = frame->durable_name,
		.durable_is_shared = frame->shared,
		.durable_is_global = frame->global,
		.shared_name = frame->shared_name,
		.ack_mode = (enum ack_mode)frame->ack_mode,
		.prefetch = (uint32_t)frame->prefetch,
		.batches_acks = frame->batches_acks,
		.no_local = frame->no_local,
		.retroactive = frame->retroactive,
		.exclusive = frame->exclusive,
		.priority = (int8_t)frame->priority,
		.redelivery_delay_ms = (int64_t)frame->delay_ms,
		.clean_start = frame->clean_start,
		.reattaches = frame->repeats,
		.expiry_ms = (int64_t)frame->expiry_ms,
		.context = node_consumer,
	};

	free_closed(node_session);
	*node_consumer = (struct node_consumer){.node_session = node_session,
						.attachment = frame->attachment};
	list_append(&node_session->consumers, &node_consumer->link);
	id_map_put(&node_session->consumers_by_attachment, node_consumer->attachment,
		   node_consumer);
	node_consumer->consumer = session_subscribe(node_session->session, &spec,
						    node_reply_request(node_session, frame));
	if (!node_consumer->consumer)
		close_consumer(node_consumer);
	else if (consumer_competes(node_consumer->consumer))
		suspend_until_nodes_answer(node_consumer);
}

static void apply_window(const struct node_session *node_session)
{
	session_set_writable(node_session->session,
			     !node_session->draining &&
				     node_session->in_flight_delivery_bytes < WINDOW_BYTES);
}

void node_consumer_on_deliver(void *context, const struct envelope *envelope,
			      struct delivery_info info)
{
	struct node_consumer *node_consumer = context;
	struct node_session *node_session = node_consumer->node_session;
	struct frame frame = {FRAME_DELIVER, .attachment = node_consumer->attachment,
			      .tag = info.tag, .settled = info.settled,
			      .first_of_group = info.first_of_group};

	node_consumer->sent++;
	node_consumer->sent_to_settle +=
		!info.settled || node_consumer->consumer->ack_mode == ACK_RANGES;
	node_session_send_envelope(node_session, &frame, envelope);
	node_session->in_flight_delivery_bytes += flow_control_cost(&frame);
	apply_window(node_session);
}

void node_consumer_on_service_reply(void *context, struct request *request, struct address to,
				    const struct message *message)
{
	struct node_session *node_session = context;
	struct frame frame = {FRAME_SERVICE_REPLY, FRAME_ADDRESS(to),
			      .call = CONTAINER_OF(request, struct node_reply, request)->frame.call,
			      .head = message->head, .body = message->content};

	node_session_send_frame(node_session, &frame);
	node_session->in_flight_delivery_bytes += flow_control_cost(&frame);
	apply_window(node_session);
}

void node_consumers_reopen_window(struct node_session *node_session, const struct frame *frame)
{
	node_session->in_flight_delivery_bytes -=
		MIN(frame->count, node_session->in_flight_delivery_bytes);
	apply_window(node_session);
}

void node_consumer_on_exhausted(void *context)
{
	const struct node_consumer *node_consumer = context;

	node_session_send_frame(node_consumer->node_session,
				&(struct frame){FRAME_EXHAUSTED,
						.attachment = node_consumer->attachment,
						.number = node_consumer->demand_version});
}

void node_consumer_on_cancelled(void *context, const struct status *reason)
{
	struct node_consumer *node_consumer = context;
	struct frame frame = {FRAME_CANCELLED, .attachment = node_consumer->attachment};

	frame_set_status(&frame, reason);
	node_session_send_frame(node_consumer->node_session, &frame);
	close_consumer(node_consumer);
}

void node_consumer_on_released(void *context, uint64_t tag)
{
	const struct node_consumer *node_consumer = context;

	if (id_map_get(&node_consumer->node_session->consumers_by_attachment,
		       node_consumer->attachment))
		node_session_send_frame(node_consumer->node_session,
					&(struct frame){FRAME_RELEASED,
							.attachment = node_consumer->attachment,
							.tag = tag});
}

/* Deliveries that were in flight when the proxy sent its demand count against that demand. */
void node_consumer_set_demand(struct node_session *node_session, const struct frame *frame)
{
	struct node_consumer *node_consumer = find_consumer(node_session, frame);

	if (!node_consumer)
		return;

	uint64_t in_flight = node_consumer->sent - frame->count;

	node_consumer->demand_version = frame->number;
	consumer_end_pull(node_consumer->consumer);
	consumer_set_prefetch(node_consumer->consumer, (uint32_t)frame->prefetch);
	consumer_set_credit(node_consumer->consumer,
			    (uint32_t)(frame->credit - MIN(frame->credit, in_flight)),
			    frame->draining);
	if (frame->pulling && !in_flight)
		consumer_pull(node_consumer->consumer, (int64_t)frame->delay_ms);
}

void node_consumer_note_last_seen(struct node_session *node_session, const struct frame *frame)
{
	const struct node_consumer *node_consumer = find_consumer(node_session, frame);

	if (!node_consumer)
		return;
	node_consumer->consumer->unseen_after = frame->tag;
	if (frame->exact)
		consumer_mark_seen(node_consumer->consumer, frame->tag);
}

/*
 * Precedes a close. The deliveries that never reached the proxy go back to their queue as unseen.
 */
void node_consumer_retract(struct node_session *node_session, const struct frame *frame)
{
	struct node_consumer *node_consumer = find_consumer(node_session, frame);

	if (!node_consumer)
		return;

	struct list *deliveries = &node_consumer->consumer->deliveries;

	for (; node_consumer->sent_to_settle > frame->count && !list_empty(deliveries);
	     node_consumer->sent_to_settle--)
		delivery_return_unseen(
			node_session->owner->local->broker,
			CONTAINER_OF(deliveries->ends.previous, struct delivery, link));
	node_consumer->consumer->prefetch = node_consumer->consumer->credit = 0;
	consumer_end_pull(node_consumer->consumer);
}

void node_consumer_unsubscribe(struct node_session *node_session, const struct frame *frame)
{
	struct node_consumer *node_consumer = find_consumer(node_session, frame);

	if (!node_consumer) {
		node_reply_in_order(node_session, frame, NULL);
		return;
	}
	close_consumer(node_consumer);
	session_unsubscribe(node_session->session, node_consumer->consumer,
			    node_reply_request(node_session, frame));
}

void node_consumer_settle(struct node_session *node_session, const struct frame *frame)
{
	char *cause = frame_copy_cause(frame);
	int64_t delay_ms = (int64_t)frame->delay_ms;
	struct settlement settlement = {.entry_id = frame->tag,
					.outcome = (enum outcome)frame->outcome,
					.cause = cause,
					.delay_ms = frame->has_delay ? &delay_ms : NULL};

	if (node_tx_resolve(node_session, frame, &settlement.transaction))
		session_settle(node_session->session, settlement,
			       node_reply_request(node_session, frame));
	free(cause);
}

void node_consumer_settle_range(struct node_session *node_session, const struct frame *frame)
{
	const struct node_consumer *node_consumer = find_consumer(node_session, frame);
	char *cause = frame_copy_cause(frame);
	struct range_settlement settlement = {.first_tag = frame->first_tag,
					      .last_tag = frame->tag,
					      .count = frame->count,
					      .outcome = (enum outcome)frame->outcome,
					      .cause = cause,
					      .delivery_number = (uint32_t)frame->number};
	struct status reason;

	if (!node_tx_resolve(node_session, frame, &settlement.transaction)) {
		/* node_tx_resolve() has replied. */
	} else if (node_consumer) {
		consumer_settle(node_consumer->consumer, &settlement,
				node_reply_request(node_session, frame));
	} else {
		/* The consumer has been cancelled, so its messages have gone back already. */
		if (settlement.transaction)
			transaction_set_rollback_only(settlement.transaction,
						      settlement_stale_refusal(&reason));
		node_reply_in_order(node_session, frame, NULL);
	}
	free(cause);
}
