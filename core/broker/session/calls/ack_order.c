#include "broker/session/calls/ack_order.h"

static const struct delivery *next_of(const struct delivery *delivery)
{
	return list_after(&delivery->consumer->deliveries, delivery, struct delivery, link);
}

static const struct entry *entry_of(const struct delivery *delivery)
{
	struct queue *queue;

	return delivery_entry(delivery->consumer->session->broker, delivery, &queue);
}

/*
 * In the client, a later delivery overtakes by having a higher priority, or while the earlier one
 * waits out a longer redelivery delay.
 */
static bool may_overtake(const struct delivery *later, const struct delivery *earlier)
{
	const struct entry *behind = entry_of(later);
	const struct entry *ahead = entry_of(earlier);

	return behind && ahead &&
	       (behind->priority > ahead->priority ||
		(earlier->has_pending_failure &&
		 (!later->has_pending_failure || behind->failures < ahead->failures)));
}

/* Whether `later` may have overtaken any delivery from `from` up to itself. */
static bool may_overtake_any(const struct delivery *later, const struct delivery *from)
{
	for (; from != later; from = next_of(from))
		if (may_overtake(later, from))
			return true;
	return false;
}

bool ack_order_is_ambiguous(const struct delivery *first, uint64_t count,
			    const struct range_settlement *settlement)
{
	if (count <= 2 || first->tag != settlement->first_tag)
		return false;

	const struct consumer *consumer = first->consumer;
	const struct delivery *oldest = list_first(&consumer->deliveries, struct delivery, link);
	const struct delivery *last = consumer_delivery(consumer, settlement->last_tag);
	bool has_reordered = count < settlement->count || may_overtake_any(first, oldest);

	return has_reordered && last && may_overtake_any(last, next_of(first));
}
