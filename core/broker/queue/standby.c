#include "broker/queue/standby.h"

#include "broker/queue/dispatch.h"

static bool is_excluded_as_remote(const struct queue *queue, const struct queue_cursor *cursor)
{
	return queue->destination->attributes.local_only && cursor->recipient->remote;
}

/* The exclusive consumer with the highest priority, and the earliest among equals; or NULL. */
static const struct queue_cursor *find_exclusive(const struct queue *queue)
{
	const struct queue_cursor *best = NULL;

	list_each(cursor, &queue->dispatch.cursors, struct queue_cursor, in_queue)
		if (cursor->recipient->exclusive && !is_excluded_as_remote(queue, cursor) &&
		    (!best || cursor->recipient->priority > best->recipient->priority))
			best = cursor;
	return best;
}

static void set_standing_by(struct queue *queue, struct queue_cursor *cursor, bool stands_by)
{
	if (cursor->stands_by == stands_by)
		return;
	cursor->stands_by = stands_by;
	if (stands_by) {
		queue->dispatch.standby_count++;
		link_remove(&cursor->in_rotation);
		groups_unassign(queue, cursor);
	} else {
		queue->dispatch.standby_count--;
		dispatch_enable_cursor(queue, cursor);
	}
}

void standby_review(struct queue *queue)
{
	const struct attributes *attributes = &queue->destination->attributes;
	int64_t limit = attributes->max_active_consumers;
	int64_t rank = 0;

	if (limit == NO_LIMIT && !attributes->local_only && !queue->dispatch.exclusive_count &&
	    !queue->dispatch.standby_count)
		return;

	const struct queue_cursor *exclusive = find_exclusive(queue);

	list_each(cursor, &queue->dispatch.cursors, struct queue_cursor, in_queue)
		set_standing_by(queue, cursor,
				is_excluded_as_remote(queue, cursor) ||
					(exclusive ? cursor != exclusive
						   : limit != NO_LIMIT && ++rank > limit));
}
