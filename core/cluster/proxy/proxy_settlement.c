/* What a client says of the messages that it holds, put in the terms of the legs that they came by.
 */
#include "cluster/proxy/proxy.h"

/* Leaves in each tap its first and its last handout from `first` up to that tag, and their count.
 */
static void gather(struct proxy_consumer *consumer, const struct handout *first,
		   const struct handout *last, uint64_t last_tag)
{
	list_each(tap, &consumer->taps, struct proxy_tap, link) {
		tap->first = tap->last = NULL;
		tap->count = 0;
	}
	for (const struct handout *at = first; at && at->tag <= last_tag;
	     at = at == last ? NULL : list_after(&consumer->handouts, at, struct handout, link)) {
		at->tap->first = at->tap->first ? at->tap->first : at;
		at->tap->last = at;
		at->tap->count++;
	}
}

static void gather_one(const struct handout *handout)
{
	gather(handout->tap->consumer, handout, handout, UINT64_MAX);
}

static const struct handout *oldest_of(const struct proxy_consumer *consumer)
{
	return list_first(&consumer->handouts, struct handout, link);
}

/* Sends the step's frame to each tap that has been gathered something. False if that has to wait.
 */
static bool send_gathered(struct proxy *proxy, const struct step *step,
			  const struct proxy_consumer *consumer, bool keeps_count)
{
	list_each(tap, &consumer->taps, struct proxy_tap, link)
		if (tap->last && !venture_reach(step->venture, (unsigned)tap->node_index))
			return false;
	list_each(tap, &consumer->taps, struct proxy_tap, link) {
		struct frame frame = step->frame;

		if (!tap->last)
			continue;
		frame.key = venture_key(step->venture);
		frame.tap = tap->number;
		frame.tag = tap->last->leg_tag;
		frame.first_tag = step->frame.first_tag && tap->first ? tap->first->leg_tag : 0;
		frame.count = keeps_count ? frame.count : MIN(frame.count, tap->count);
		proxy_send(proxy, (unsigned)tap->node_index, &frame, step->call);
		proxy->limbs[tap->node_index].dirty |= !step->call && !step->venture;
	}
	return true;
}

static bool take_settle(struct proxy *proxy, struct step *step)
{
	const struct handout *handout = id_map_get(&proxy->handouts, step->frame.tag);

	if (!handout || venture_excuses(proxy, step))
		return true;

	struct proxy_consumer *consumer = handout->tap->consumer;

	if (consumer->ack_mode == ACK_CUMULATIVE && consumer->tap_count > 1)
		gather(consumer, oldest_of(consumer), handout, UINT64_MAX);
	else
		gather_one(handout);
	return send_gathered(proxy, step, consumer, true);
}

void proxy_settle(struct session *session, struct settlement settlement, struct request *request)
{
	struct proxy *proxy = proxy_of(session);
	struct step step = {
		take_settle,
		call_for(proxy, request),
		{FRAME_SETTLE, .tag = settlement.entry_id, .outcome = settlement.outcome,
		 .text = slice_of(settlement.cause), .has_delay = settlement.delay_ms != NULL,
		 .delay_ms = settlement.delay_ms ? (uint64_t)*settlement.delay_ms : 0},
		.venture = venture_of(settlement.transaction),
	};
	struct status refusal;

	if (!settlement_check_id(settlement.entry_id, proxy->highest_delivered_id, &refusal))
		call_refuse(proxy, step.call, &refusal);
	proxy_step(proxy, &step);
}

static bool is_of_this_connection(const struct proxy *proxy, uint64_t tag)
{
	return tag >= proxy->tags_from && tag <= proxy->cluster->last_tag &&
	       tag % MAX_NODES == proxy->cluster->self.node_index;
}

static const struct handout *find(const struct proxy_consumer *consumer, uint64_t tag)
{
	const struct handout *handout = id_map_get(&consumer->proxy->handouts, tag);

	return handout && handout->tap->consumer == consumer ? handout : NULL;
}

static const struct handout *first_from(const struct proxy_consumer *consumer, uint64_t tag)
{
	const struct handout *found = find(consumer, tag);

	if (found)
		return found;
	list_each(handout, &consumer->handouts, struct handout, link)
		if (handout->tag >= tag)
			return handout;
	return NULL;
}

/* Says whether the client's count stands as it is. A leg sees to ranges that are out of order. */
static bool gather_range(struct proxy_consumer *consumer, const struct frame *range)
{
	const struct proxy *proxy = consumer->proxy;
	uint64_t first_tag = is_of_this_connection(proxy, range->first_tag) ? range->first_tag : 0;
	const struct handout *first = find(consumer, first_tag);
	const struct handout *last = find(consumer, range->tag);
	bool by_ends =
		range->outcome != OUTCOME_SEEN && (range->count == 1 || first_tag > range->tag);

	if (!is_of_this_connection(proxy, range->tag)) {
		gather(consumer, NULL, NULL, 0);
	} else if (by_ends || (last && consumer->tap_count == 1 && (first || !first_tag))) {
		gather(consumer, last, last, UINT64_MAX);
		if (last)
			last->tap->first = first && first->tap == last->tap ? first : NULL;
		if (first && range->count == 2 && (!last || first->tap != last->tap))
			first->tap->last = first;
	} else {
		gather(consumer,
		       first_from(consumer, range->outcome == OUTCOME_SEEN ? 0 : first_tag), NULL,
		       range->tag);
	}
	list_each(tap, &consumer->taps, struct proxy_tap, link)
		tap->count = MAX(tap->count, 1);
	return consumer->tap_count == 1 && last;
}

static bool take_range(struct proxy *proxy, struct step *step)
{
	struct proxy_consumer *consumer =
		id_map_get(&proxy->consumers_by_number, step->consumer_number);
	const struct frame *range = &step->frame;
	struct status reason;

	if (venture_excuses(proxy, step))
		return true;
	if (step->venture &&
	    (!consumer || !find(consumer, range->tag) ||
	     (range->first_tag && !is_of_this_connection(proxy, range->first_tag))))
		venture_doom(step->venture, settlement_stale_refusal(&reason));
	return !consumer || send_gathered(proxy, step, consumer, gather_range(consumer, range));
}

void proxy_settle_range(struct consumer *handle, const struct range_settlement *settlement,
			struct request *request)
{
	const struct proxy_consumer *consumer = proxy_consumer_of(handle);
	struct proxy *proxy = consumer->proxy;

	proxy_step(proxy, &(struct step){take_range,
					 call_for(proxy, request),
					 {FRAME_SETTLE_RANGE, .first_tag = settlement->first_tag,
					  .tag = settlement->last_tag, .count = settlement->count,
					  .outcome = settlement->outcome,
					  .text = slice_of(settlement->cause),
					  .number = settlement->delivery_number},
					 venture_of(settlement->transaction),
					 .consumer_number = consumer->number});
}

static bool take_last_seen(struct proxy *proxy, struct step *step)
{
	struct proxy_consumer *consumer =
		id_map_get(&proxy->consumers_by_number, step->consumer_number);

	if (!consumer)
		return true;
	gather(consumer, oldest_of(consumer), NULL, step->frame.tag);
	list_each(tap, &consumer->taps, struct proxy_tap, link)
		if (tap->node_index >= 0)
			proxy_send(proxy, (unsigned)tap->node_index,
				   &(struct frame){FRAME_LAST_SEEN, .tap = tap->number,
						   .tag = tap->last ? tap->last->leg_tag : 0,
						   .exact = step->frame.exact ||
							    find(consumer, step->frame.tag)},
				   NULL);
	return true;
}

void proxy_note_last_seen(struct consumer *handle, uint64_t tag, bool exact)
{
	const struct proxy_consumer *consumer = proxy_consumer_of(handle);

	proxy_step(consumer->proxy,
		   &(struct step){take_last_seen, .frame = {.tag = tag, .exact = exact},
				  .consumer_number = consumer->number});
}
