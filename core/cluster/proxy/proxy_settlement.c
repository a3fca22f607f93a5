/* Translates a client's settlements into those of the node sessions that delivered. Loop thread. */
#include "cluster/proxy/proxy_api.h"
#include "cluster/proxy/proxy_consumer.h"
#include "cluster/proxy/proxy_tx.h"

/*
 * Divides the deliveries from `first` on among their attachments, by setting `first`, `last` and
 * `count` in each. It stops after `last`, which may be NULL, or beyond `last_tag`.
 */
static void select_deliveries(struct proxy_consumer *consumer, const struct proxy_delivery *first,
			      const struct proxy_delivery *last, uint64_t last_tag)
{
	list_each(attachment, &consumer->attachments, struct proxy_attachment, link) {
		attachment->first = attachment->last = NULL;
		attachment->count = 0;
	}
	for (const struct proxy_delivery *at = first; at && at->tag <= last_tag;
	     at = at == last ? NULL
			     : list_after(&consumer->deliveries, at, struct proxy_delivery, link)) {
		at->attachment->first = at->attachment->first ? at->attachment->first : at;
		at->attachment->last = at;
		at->attachment->count++;
	}
}

static void select_one(const struct proxy_delivery *delivery)
{
	select_deliveries(delivery->attachment->consumer, delivery, delivery, UINT64_MAX);
}

static const struct proxy_delivery *oldest_of(const struct proxy_consumer *consumer)
{
	return list_first(&consumer->deliveries, struct proxy_delivery, link);
}

/* Sends the operation's frame to each attachment that has a share. False if that has to wait. */
static bool send_selected(struct proxy *proxy, const struct proxy_op *op,
			  const struct proxy_consumer *consumer, bool keeps_count)
{
	list_each(attachment, &consumer->attachments, struct proxy_attachment, link)
		if (attachment->last &&
		    !proxy_tx_ensure_participant(op->tx, (unsigned)attachment->node_index))
			return false;
	list_each(attachment, &consumer->attachments, struct proxy_attachment, link) {
		struct frame frame = op->frame;

		if (!attachment->last)
			continue;
		frame.key = proxy_tx_key(op->tx);
		frame.attachment = attachment->number;
		frame.tag = attachment->last->node_tag;
		frame.first_tag =
			op->frame.first_tag && attachment->first ? attachment->first->node_tag : 0;
		frame.count = keeps_count ? frame.count : MIN(frame.count, attachment->count);
		proxy_send_frame(proxy, (unsigned)attachment->node_index, &frame, op->call);
		proxy->nodes[attachment->node_index].needs_sync |= !op->call && !op->tx;
	}
	return true;
}

static bool attempt_settle(struct proxy *proxy, struct proxy_op *op)
{
	const struct proxy_delivery *delivery = id_map_get(&proxy->deliveries, op->frame.tag);

	if (!delivery || proxy_tx_skips_op(proxy, op))
		return true;

	struct proxy_consumer *consumer = delivery->attachment->consumer;

	if (consumer->ack_mode == ACK_CUMULATIVE && consumer->attachment_count > 1)
		select_deliveries(consumer, oldest_of(consumer), delivery, UINT64_MAX);
	else
		select_one(delivery);
	return send_selected(proxy, op, consumer, true);
}

void proxy_settle(struct session *session, struct settlement settlement, struct request *request)
{
	struct proxy *proxy = proxy_of(session);
	struct proxy_op op = {
		.attempt = attempt_settle,
		.call = proxy_call_if_requested(proxy, request),
		.frame = {FRAME_SETTLE, .tag = settlement.entry_id, .outcome = settlement.outcome,
			  .text = slice_of(settlement.cause),
			  .has_delay = settlement.delay_ms != NULL,
			  .delay_ms = settlement.delay_ms ? (uint64_t)*settlement.delay_ms : 0},
		.tx = proxy_tx_of(settlement.transaction),
	};
	struct status refusal;

	if (!settlement_check_id(settlement.entry_id, proxy->highest_delivered_id, &refusal))
		proxy_call_refuse(proxy, op.call, &refusal);
	pipeline_submit(proxy, &op);
}

static bool is_of_this_connection(const struct proxy *proxy, uint64_t tag)
{
	return tag >= proxy->first_tag && tag <= proxy->owner->last_tag &&
	       tag % MAX_NODES == local_node_index(proxy->owner->local);
}

static const struct proxy_delivery *find(const struct proxy_consumer *consumer, uint64_t tag)
{
	const struct proxy_delivery *delivery = id_map_get(&consumer->proxy->deliveries, tag);

	return delivery && delivery->attachment->consumer == consumer ? delivery : NULL;
}

static const struct proxy_delivery *first_from(const struct proxy_consumer *consumer, uint64_t tag)
{
	const struct proxy_delivery *found = find(consumer, tag);

	if (found)
		return found;
	list_each(delivery, &consumer->deliveries, struct proxy_delivery, link)
		if (delivery->tag >= tag)
			return delivery;
	return NULL;
}

/*
 * Selects the deliveries of a range, and returns whether the client's count can be passed on
 * unchanged. If the range has one message or its tags are out of order, only its ends are selected,
 * and the node session interprets it.
 */
static bool select_range(struct proxy_consumer *consumer, const struct frame *range)
{
	const struct proxy *proxy = consumer->proxy;
	uint64_t first_tag = is_of_this_connection(proxy, range->first_tag) ? range->first_tag : 0;
	const struct proxy_delivery *first = find(consumer, first_tag);
	const struct proxy_delivery *last = find(consumer, range->tag);
	bool by_ends =
		range->outcome != OUTCOME_SEEN && (range->count == 1 || first_tag > range->tag);

	if (!is_of_this_connection(proxy, range->tag)) {
		select_deliveries(consumer, NULL, NULL, 0);
	} else if (by_ends || (last && consumer->attachment_count == 1 && (first || !first_tag))) {
		select_deliveries(consumer, last, last, UINT64_MAX);
		if (last)
			last->attachment->first =
				first && first->attachment == last->attachment ? first : NULL;
		if (first && range->count == 2 && (!last || first->attachment != last->attachment))
			first->attachment->last = first;
	} else {
		select_deliveries(
			consumer,
			first_from(consumer, range->outcome == OUTCOME_SEEN ? 0 : first_tag), NULL,
			range->tag);
	}
	list_each(attachment, &consumer->attachments, struct proxy_attachment, link)
		attachment->count = MAX(attachment->count, 1);
	return consumer->attachment_count == 1 && last;
}

static bool attempt_settle_range(struct proxy *proxy, struct proxy_op *op)
{
	struct proxy_consumer *consumer =
		id_map_get(&proxy->consumers_by_number, op->consumer_number);
	const struct frame *range = &op->frame;
	struct status reason;

	if (proxy_tx_skips_op(proxy, op))
		return true;
	if (op->tx && (!consumer || !find(consumer, range->tag) ||
		       (range->first_tag && !is_of_this_connection(proxy, range->first_tag))))
		proxy_tx_set_rollback_only(op->tx, settlement_stale_refusal(&reason));
	return !consumer || send_selected(proxy, op, consumer, select_range(consumer, range));
}

void proxy_settle_range(struct consumer *handle, const struct range_settlement *settlement,
			struct request *request)
{
	const struct proxy_consumer *consumer = proxy_consumer_of(handle);
	struct proxy *proxy = consumer->proxy;

	pipeline_submit(proxy,
			&(struct proxy_op){
				.attempt = attempt_settle_range,
				.call = proxy_call_if_requested(proxy, request),
				.frame = {FRAME_SETTLE_RANGE, .first_tag = settlement->first_tag,
					  .tag = settlement->last_tag, .count = settlement->count,
					  .outcome = settlement->outcome,
					  .text = slice_of(settlement->cause),
					  .number = settlement->delivery_number},
				.tx = proxy_tx_of(settlement->transaction),
				.consumer_number = consumer->number});
}

static bool attempt_last_seen(struct proxy *proxy, struct proxy_op *op)
{
	struct proxy_consumer *consumer =
		id_map_get(&proxy->consumers_by_number, op->consumer_number);

	if (!consumer)
		return true;
	select_deliveries(consumer, oldest_of(consumer), NULL, op->frame.tag);
	list_each(attachment, &consumer->attachments, struct proxy_attachment, link)
		if (attachment->node_index >= 0)
			proxy_send_frame(
				proxy, (unsigned)attachment->node_index,
				&(struct frame){
					FRAME_LAST_SEEN, .attachment = attachment->number,
					.tag = attachment->last ? attachment->last->node_tag : 0,
					.exact = op->frame.exact || find(consumer, op->frame.tag)},
				NULL);
	return true;
}

void proxy_note_last_seen(struct consumer *handle, uint64_t tag, bool exact)
{
	const struct proxy_consumer *consumer = proxy_consumer_of(handle);

	pipeline_submit(consumer->proxy, &(struct proxy_op){.attempt = attempt_last_seen,
							    .frame = {.tag = tag, .exact = exact},
							    .consumer_number = consumer->number});
}
