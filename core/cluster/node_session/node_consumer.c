/* A leg's consumers, and the pages that it browses. */
#include "broker/query/browse.h"
#include "cluster/node_session/node_session.h"

/* The leg's end of a proxy's tap. */
struct outlet {
	struct link link;
	struct leg *leg;
	uint64_t tap;
	struct consumer *consumer;
	uint64_t sent;
	uint64_t sent_to_settle; /* of those */
	uint64_t round;          /* of the proxy's latest wish */

	/* While its consumer is suspended. */
	struct request roll_call;
	unsigned roll_calls_left;
};

static struct outlet *outlet_of(const struct leg *leg, const struct frame *frame)
{
	return id_map_get(&leg->outlets_by_tap, frame->tap);
}

static void close_outlet(struct outlet *outlet)
{
	request_abandon(&outlet->roll_call);
	id_map_remove(&outlet->leg->outlets_by_tap, outlet->tap);
	list_move_last(&outlet->leg->closed_outlets, &outlet->link);
}

static void free_closed(struct leg *leg)
{
	for (struct outlet *outlet;
	     (outlet = list_take(&leg->closed_outlets, struct outlet, link));)
		free(outlet);
}

void leg_close_outlets(struct leg *leg)
{
	list_each(outlet, &leg->outlets, struct outlet, link)
		close_outlet(outlet);
}

void leg_free_outlets(struct leg *leg)
{
	free_closed(leg);
	id_map_free(&leg->outlets_by_tap);
}

static void on_roll_called(struct request *request, const struct status *refusal)
{
	struct outlet *outlet = CONTAINER_OF(request, struct outlet, roll_call);

	(void)refusal;
	if (--outlet->roll_calls_left) {
		cluster_barrier(outlet->leg->cluster, request);
		return;
	}
	consumer_resume(outlet->consumer);
}

/*
 * The new consumer may be a client that has left a node which hangs. It must not pass the messages
 * that its old connection holds, so it waits until every node has answered or been given up. A node
 * that wakes may answer before it has read the close of that connection, so each is asked twice.
 */
static void await_departures(struct outlet *outlet)
{
	outlet->consumer->suspended = true;
	outlet->roll_calls_left = 2;
	outlet->roll_call.done = on_roll_called;
	cluster_barrier(outlet->leg->cluster, &outlet->roll_call);
}

void leg_subscribe(struct leg *leg, const struct frame *frame)
{
	struct outlet *outlet = NEW(struct outlet);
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
		.context = outlet,
	};

	free_closed(leg);
	*outlet = (struct outlet){.leg = leg, .tap = frame->tap};
	list_append(&leg->outlets, &outlet->link);
	id_map_put(&leg->outlets_by_tap, outlet->tap, outlet);
	outlet->consumer =
		session_subscribe(leg->session, &spec, reply_request(reply_to(leg, frame)));
	if (!outlet->consumer)
		close_outlet(outlet);
	else if (consumer_competes(outlet->consumer))
		await_departures(outlet);
}

/* Returns its weight. */
static size_t send_envelope(const struct leg *leg, struct frame *frame,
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
	leg_send(leg, frame);
	buffer_free(&fields);
	return frame_weight(frame);
}

static void review_window(const struct leg *leg)
{
	session_set_writable(leg->session, !leg->draining && leg->unreceived_bytes < WINDOW_BYTES);
}

void leg_deliver(void *context, const struct envelope *envelope, struct delivery_info handover)
{
	struct outlet *outlet = context;

	outlet->sent++;
	outlet->sent_to_settle += !handover.settled || outlet->consumer->ack_mode == ACK_RANGES;
	outlet->leg->unreceived_bytes +=
		send_envelope(outlet->leg,
			      &(struct frame){FRAME_DELIVER, .tap = outlet->tap,
					      .tag = handover.tag, .settled = handover.settled,
					      .first_of_group = handover.first_of_group},
			      envelope);
	review_window(outlet->leg);
}

void leg_received(struct leg *leg, const struct frame *frame)
{
	leg->unreceived_bytes -= MIN(frame->count, leg->unreceived_bytes);
	review_window(leg);
}

void leg_exhausted(void *context)
{
	const struct outlet *outlet = context;

	leg_send(outlet->leg,
		 &(struct frame){FRAME_EXHAUSTED, .tap = outlet->tap, .number = outlet->round});
}

void leg_cancelled(void *context, const struct status *reason)
{
	struct outlet *outlet = context;
	struct frame frame = {FRAME_CANCELLED, .tap = outlet->tap};

	frame_set_status(&frame, reason);
	leg_send(outlet->leg, &frame);
	close_outlet(outlet);
}

void leg_released(void *context, uint64_t tag)
{
	const struct outlet *outlet = context;

	if (id_map_get(&outlet->leg->outlets_by_tap, outlet->tap))
		leg_send(outlet->leg,
			 &(struct frame){FRAME_RELEASED, .tap = outlet->tap, .tag = tag});
}

/* What was on its way to the proxy when it asked counts against what it asked for. */
void leg_want(struct leg *leg, const struct frame *frame)
{
	struct outlet *outlet = outlet_of(leg, frame);

	if (!outlet)
		return;

	uint64_t under_way = outlet->sent - frame->count;

	outlet->round = frame->number;
	consumer_end_pull(outlet->consumer);
	consumer_set_prefetch(outlet->consumer, (uint32_t)frame->prefetch);
	consumer_set_credit(outlet->consumer,
			    (uint32_t)(frame->credit - MIN(frame->credit, under_way)),
			    frame->draining);
	if (frame->pulling && !under_way)
		consumer_pull(outlet->consumer, (int64_t)frame->delay_ms);
}

void leg_last_seen(struct leg *leg, const struct frame *frame)
{
	const struct outlet *outlet = outlet_of(leg, frame);

	if (!outlet)
		return;
	outlet->consumer->unseen_after = frame->tag;
	if (frame->exact)
		consumer_mark_seen(outlet->consumer, frame->tag);
}

/* The consumer is about to close, and what has not reached its proxy has reached nobody. */
void leg_retract(struct leg *leg, const struct frame *frame)
{
	struct outlet *outlet = outlet_of(leg, frame);

	if (!outlet)
		return;

	struct list *deliveries = &outlet->consumer->deliveries;

	for (; outlet->sent_to_settle > frame->count && !list_empty(deliveries);
	     outlet->sent_to_settle--)
		delivery_return_unseen(leg->cluster->broker, CONTAINER_OF(deliveries->ends.previous,
									  struct delivery, link));
	outlet->consumer->prefetch = outlet->consumer->credit = 0;
	consumer_end_pull(outlet->consumer);
}

void leg_unsubscribe(struct leg *leg, const struct frame *frame)
{
	struct outlet *outlet = outlet_of(leg, frame);

	if (!outlet) {
		leg_answer(leg, frame, NULL);
		return;
	}
	close_outlet(outlet);
	session_unsubscribe(leg->session, outlet->consumer, reply_request(reply_to(leg, frame)));
}

void leg_settle(struct leg *leg, const struct frame *frame)
{
	char *cause = frame->text.length ? slice_to_string(frame->text) : NULL;
	int64_t delay_ms = (int64_t)frame->delay_ms;
	struct settlement settlement = {frame->tag, (enum outcome)frame->outcome, cause,
					.delay_ms = frame->has_delay ? &delay_ms : NULL};

	if (leg_find_transaction(leg, frame, &settlement.transaction))
		session_settle(leg->session, settlement, reply_request(reply_to(leg, frame)));
	free(cause);
}

void leg_settle_range(struct leg *leg, const struct frame *frame)
{
	const struct outlet *outlet = outlet_of(leg, frame);
	char *cause = frame->text.length ? slice_to_string(frame->text) : NULL;
	struct range_settlement settlement = {frame->first_tag,
					      frame->tag,
					      frame->count,
					      (enum outcome)frame->outcome,
					      cause,
					      .delivery_number = (uint32_t)frame->number};
	struct status reason;

	if (!leg_find_transaction(leg, frame, &settlement.transaction)) {
		/* It has been refused. */
	} else if (outlet) {
		consumer_settle(outlet->consumer, &settlement, reply_request(reply_to(leg, frame)));
	} else {
		if (settlement.transaction)
			transaction_set_rollback_only(settlement.transaction,
						      settlement_stale_refusal(&reason));
		leg_answer(leg, frame, NULL);
	}
	free(cause);
}

struct page {
	struct link link;
	struct browse browse;
	struct leg *leg;
	uint64_t call;
};

static void page_free(struct page *page)
{
	browse_cancel(&page->browse);
	link_remove(&page->link);
	free(page);
}

static void on_item(struct browse *browse, const struct envelope *envelope)
{
	const struct page *page = CONTAINER_OF(browse, struct page, browse);

	if (envelope->message)
		send_envelope(page->leg, &(struct frame){FRAME_BROWSE_ITEM, .call = page->call},
			      envelope);
}

static void on_page(struct browse *browse, const struct scan_point *next)
{
	struct page *page = CONTAINER_OF(browse, struct page, browse);

	leg_send(page->leg, &(struct frame){FRAME_REPLY, .call = page->call, .exists = next != NULL,
					    .priority = next ? next->priority : 0,
					    .first_tag = next ? next->position : 0,
					    .tag = browse->last_position});
	page_free(page);
}

void leg_browse(struct leg *leg, const struct frame *frame)
{
	struct page *page = NEW(struct page);
	struct status refusal;

	*page = (struct page){
		.browse = {{(unsigned)(frame->priority % PRIORITY_COUNT), frame->first_tag},
			   MAX(frame->count, 1),
			   frame->tag,
			   on_item,
			   .done = on_page},
		.leg = leg,
		.call = frame->call};
	list_append(&leg->pages, &page->link);
	if (session_browse(leg->session, frame_address(frame), frame->selector, &page->browse,
			   &refusal))
		return;
	page_free(page);
	leg_answer(leg, frame, &refusal);
}

void leg_stop_pages(struct leg *leg)
{
	struct status reason;

	status_set(&reason, STATUS_UNAVAILABLE, "The connection ended first.");
	list_each(page, &leg->pages, struct page, link) {
		struct frame frame = {FRAME_REPLY, .call = page->call};

		frame_set_status(&frame, &reason);
		leg_send(leg, &frame);
		page_free(page);
	}
}
