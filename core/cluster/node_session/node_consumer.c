/* A leg's consumers, and the pages that it browses. */
#include "broker/query/browse.h"
#include "cluster/node_session/node_session.h"

/* The leg's end of a proxy's tap. */
struct node_consumer {
	struct link link;
	struct node_session *node_session;
	uint64_t attachment;
	struct consumer *consumer;
	uint64_t sent;
	uint64_t sent_to_settle; /* of those */
	uint64_t demand_version; /* of the proxy's latest wish */

	/* While its consumer is suspended. */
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
		cluster_barrier(node_consumer->node_session->cluster, request);
		return;
	}
	consumer_resume(node_consumer->consumer);
}

/*
 * The new consumer may be a client that has left a node which hangs. It must not pass the messages
 * that its old connection holds, so it waits until every node has answered or been given up. A node
 * that wakes may answer before it has read the close of that connection, so each is asked twice.
 */
static void suspend_until_nodes_answer(struct node_consumer *node_consumer)
{
	node_consumer->consumer->suspended = true;
	node_consumer->barriers_left = 2;
	node_consumer->barrier.done = on_barrier;
	cluster_barrier(node_consumer->node_session->cluster, &node_consumer->barrier);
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
		.exclusive = frame->exclusive,
		.priority = (int8_t)frame->priority,
		.redelivery_delay_ms = (int64_t)frame->delay_ms,
		.context = node_consumer,
	};

	free_closed(node_session);
	*node_consumer = (struct node_consumer){.node_session = node_session,
						.attachment = frame->attachment};
	list_append(&node_session->consumers, &node_consumer->link);
	id_map_put(&node_session->consumers_by_attachment, node_consumer->attachment,
		   node_consumer);
	node_consumer->consumer =
		session_subscribe(node_session->session, &spec,
				  node_reply_request(node_reply_create(node_session, frame)));
	if (!node_consumer->consumer)
		close_consumer(node_consumer);
	else if (consumer_competes(node_consumer->consumer))
		suspend_until_nodes_answer(node_consumer);
}

/* Returns its weight. */
static size_t send_envelope(const struct node_session *node_session, struct frame *frame,
			    const struct envelope *envelope)
{
	struct buffer fields = {0};

	entry_row_encode(&(struct entry_row){.entry = *envelope->entry}, &fields);
	frame->id = envelope->entry->id;
	frame->fields = buffer_slice(&fields);
	frame->head = envelope->message->head;
	frame->body = envelope->message->content;
	frame->topic = envelope->destination.type == DESTINATION_TOPIC;
	frame->temporary = envelope->destination.temporary;
	frame->name = envelope->destination.name;
	node_session_send_frame(node_session, frame);
	buffer_free(&fields);
	return flow_control_cost(frame);
}

static void review_window(const struct node_session *node_session)
{
	session_set_writable(node_session->session,
			     !node_session->draining &&
				     node_session->in_flight_delivery_bytes < WINDOW_BYTES);
}

void node_consumer_on_deliver(void *context, const struct envelope *envelope,
			      struct delivery_info info)
{
	struct node_consumer *node_consumer = context;

	node_consumer->sent++;
	node_consumer->sent_to_settle +=
		!info.settled || node_consumer->consumer->ack_mode == ACK_RANGES;
	node_consumer->node_session->in_flight_delivery_bytes += send_envelope(
		node_consumer->node_session,
		&(struct frame){FRAME_DELIVER, .attachment = node_consumer->attachment,
				.tag = info.tag, .settled = info.settled,
				.first_of_group = info.first_of_group},
		envelope);
	review_window(node_consumer->node_session);
}

void node_consumers_reopen_window(struct node_session *node_session, const struct frame *frame)
{
	node_session->in_flight_delivery_bytes -=
		MIN(frame->count, node_session->in_flight_delivery_bytes);
	review_window(node_session);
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

/* What was on its way to the proxy when it asked counts against what it asked for. */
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

/* The consumer is about to close, and what has not reached its proxy has reached nobody. */
void node_consumer_retract(struct node_session *node_session, const struct frame *frame)
{
	struct node_consumer *node_consumer = find_consumer(node_session, frame);

	if (!node_consumer)
		return;

	struct list *deliveries = &node_consumer->consumer->deliveries;

	for (; node_consumer->sent_to_settle > frame->count && !list_empty(deliveries);
	     node_consumer->sent_to_settle--)
		delivery_return_unseen(
			node_session->cluster->broker,
			CONTAINER_OF(deliveries->ends.previous, struct delivery, link));
	node_consumer->consumer->prefetch = node_consumer->consumer->credit = 0;
	consumer_end_pull(node_consumer->consumer);
}

void node_consumer_unsubscribe(struct node_session *node_session, const struct frame *frame)
{
	struct node_consumer *node_consumer = find_consumer(node_session, frame);

	if (!node_consumer) {
		node_session_reply(node_session, frame, NULL);
		return;
	}
	close_consumer(node_consumer);
	session_unsubscribe(node_session->session, node_consumer->consumer,
			    node_reply_request(node_reply_create(node_session, frame)));
}

void node_consumer_settle(struct node_session *node_session, const struct frame *frame)
{
	char *cause = frame->text.length ? slice_to_string(frame->text) : NULL;
	int64_t delay_ms = (int64_t)frame->delay_ms;
	struct settlement settlement = {frame->tag, (enum outcome)frame->outcome, cause,
					.delay_ms = frame->has_delay ? &delay_ms : NULL};

	if (node_tx_resolve(node_session, frame, &settlement.transaction))
		session_settle(node_session->session, settlement,
			       node_reply_request(node_reply_create(node_session, frame)));
	free(cause);
}

void node_consumer_settle_range(struct node_session *node_session, const struct frame *frame)
{
	const struct node_consumer *node_consumer = find_consumer(node_session, frame);
	char *cause = frame->text.length ? slice_to_string(frame->text) : NULL;
	struct range_settlement settlement = {frame->first_tag,
					      frame->tag,
					      frame->count,
					      (enum outcome)frame->outcome,
					      cause,
					      .delivery_number = (uint32_t)frame->number};
	struct status reason;

	if (!node_tx_resolve(node_session, frame, &settlement.transaction)) {
		/* It has been refused. */
	} else if (node_consumer) {
		consumer_settle(node_consumer->consumer, &settlement,
				node_reply_request(node_reply_create(node_session, frame)));
	} else {
		if (settlement.transaction)
			transaction_set_rollback_only(settlement.transaction,
						      settlement_stale_refusal(&reason));
		node_session_reply(node_session, frame, NULL);
	}
	free(cause);
}

struct node_browse {
	struct link link;
	struct browse browse;
	struct node_session *node_session;
	uint64_t call;
};

static void page_free(struct node_browse *page)
{
	browse_cancel(&page->browse);
	link_remove(&page->link);
	free(page);
}

static void on_item(struct browse *browse, const struct envelope *envelope)
{
	const struct node_browse *page = CONTAINER_OF(browse, struct node_browse, browse);

	if (envelope->message)
		send_envelope(page->node_session,
			      &(struct frame){FRAME_BROWSE_ITEM, .call = page->call}, envelope);
}

static void on_page(struct browse *browse, const struct scan_point *next)
{
	struct node_browse *page = CONTAINER_OF(browse, struct node_browse, browse);

	node_session_send_frame(page->node_session,
				&(struct frame){FRAME_REPLY, .call = page->call,
						.exists = next != NULL,
						.priority = next ? next->priority : 0,
						.first_tag = next ? next->position : 0,
						.tag = browse->last_position});
	page_free(page);
}

void node_browse_start(struct node_session *node_session, const struct frame *frame)
{
	struct node_browse *page = NEW(struct node_browse);
	struct status refusal;

	*page = (struct node_browse){
		.browse = {{(unsigned)(frame->priority % PRIORITY_COUNT), frame->first_tag},
			   MAX(frame->count, 1),
			   frame->tag,
			   on_item,
			   .done = on_page},
		.node_session = node_session,
		.call = frame->call};
	list_append(&node_session->browses, &page->link);
	if (session_browse(node_session->session, frame_address(frame), frame->selector,
			   &page->browse, &refusal))
		return;
	page_free(page);
	node_session_reply(node_session, frame, &refusal);
}

void node_browses_cancel(struct node_session *node_session)
{
	struct status reason;

	status_set(&reason, STATUS_UNAVAILABLE, "The connection ended first.");
	list_each(page, &node_session->browses, struct node_browse, link) {
		struct frame frame = {FRAME_REPLY, .call = page->call};

		frame_set_status(&frame, &reason);
		node_session_send_frame(node_session, &frame);
		page_free(page);
	}
}
