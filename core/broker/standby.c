#include "broker/standby.h"

#include "broker/consumer.h"
#include "broker/dispatch.h"

static bool is_too_far(const struct queue *queue, const struct tap *tap)
{
	return queue->destination->attributes.local_only && tap->consumer->session->foreign;
}

/* Of the exclusive ones with the highest priority, the one that came first. */
static const struct tap *find_exclusive(const struct queue *queue)
{
	const struct tap *best = NULL;

	list_each(tap, &queue->taps, struct tap, in_queue)
		if (tap->consumer->exclusive && !is_too_far(queue, tap) &&
		    (!best || tap->consumer->priority > best->consumer->priority))
			best = tap;
	return best;
}

static void set_standing_by(struct queue *queue, struct tap *tap, bool stands_by)
{
	if (tap->stands_by == stands_by)
		return;
	tap->stands_by = stands_by;
	if (stands_by) {
		queue->standby_taps++;
		link_remove(&tap->turn);
		groups_disown(queue, tap);
	} else {
		queue->standby_taps--;
		dispatch_willing(queue, tap);
	}
}

void standby_review(struct queue *queue)
{
	const struct attributes *attributes = &queue->destination->attributes;
	int64_t limit = attributes->max_active_consumers;
	int64_t place = 0;

	if (limit == NO_LIMIT && !attributes->local_only && !queue->ranked_taps &&
	    !queue->standby_taps)
		return;

	const struct tap *exclusive = find_exclusive(queue);

	list_each(tap, &queue->taps, struct tap, in_queue)
		set_standing_by(queue, tap,
				is_too_far(queue, tap) ||
					(exclusive ? tap != exclusive
						   : limit != NO_LIMIT && ++place > limit));
}
