#include "broker/session/stalled_subscribers.h"

#include <inttypes.h>

#include "broker/session/consumer.h"

/* Whether the subscriber could get on by itself, as opposed to waiting for the broker. */
static bool has_work(const struct queue *queue)
{
	if (pause_of_queue(queue) & PAUSE_CONSUMERS || queue->destination->job_id)
		return false;
	if (queue->out.messages)
		return true;
	list_each(cursor, &queue->dispatch.cursors, struct queue_cursor, in_queue)
		if (!cursor->stands_by && consumer_has_room(cursor_consumer(cursor)))
			return false;
	return queue->counts[ENTRY_READY];
}

static bool is_stalled(const struct queue *queue)
{
	int64_t timeout_ms = queue->destination->attributes.non_durable_stall_ms;
	int64_t progress_ms = queue->subscription.progress_ms;

	list_each(cursor, &queue->dispatch.cursors, struct queue_cursor, in_queue)
		progress_ms = MAX(progress_ms, cursor_consumer(cursor)->progress_ms);
	return timeout_ms != NO_LIMIT &&
	       broker_steady_ms(queue->broker) - progress_ms >= timeout_ms;
}

static void end_subscription(struct queue *queue)
{
	struct status reason;

	status_set(&reason, STATUS_WRONG_STATE,
		   "%s held up producers, and its subscriber took and acknowledged nothing for "
		   "non_durable_stall_ms = %" PRId64
		   "; subscribe again and keep receiving, or use a durable subscription.",
		   queue_label(queue).text, queue->destination->attributes.non_durable_stall_ms);
	list_each(cursor, &queue->dispatch.cursors, struct queue_cursor, in_queue)
		log_throttled(queue->broker, &queue->broker->queues->stall_log, queue->id,
			      LOG_WARNING, "Closing a consumer of %s: %s",
			      cursor_consumer(cursor)->session->client.peer, reason.detail);
	consumers_cancel(queue, &reason);
	queue_delete(queue);
}

static void check(struct queue *queue)
{
	if (!has_work(queue))
		queue->subscription.progress_ms = broker_steady_ms(queue->broker);
	/* A send that is retried and still blocked lists the subscription for the next check. */
	destination_wake_producers(queue->destination);
	if (is_stalled(queue))
		end_subscription(queue);
}

size_t stalled_subscribers_close(struct task *task)
{
	struct queues *queues = CONTAINER_OF(task, struct queues, close_stalled);
	id_set *ids = &queues->blocking_ids;
	size_t used = 0;

	for (; ids->count && used < SLICE_UNITS; used++) {
		struct queue *queue = queue_find_local(queues->broker, ids->items[--ids->count]);

		if (queue)
			check(queue);
	}
	if (ids->count)
		scheduler_wake(&queues->broker->scheduler, task);
	return used;
}
