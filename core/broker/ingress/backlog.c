#include "broker/ingress/backlog.h"

enum limit_behavior backlog_limit_behavior(const struct queue *queue)
{
	const struct attributes *attributes = &queue->destination->attributes;
	bool has_own =
		backlog_is_limited(queue) && attributes->non_durable_limit_behavior != LIMIT_SAME;

	return (enum limit_behavior)(has_own ? attributes->non_durable_limit_behavior
					     : attributes->limit_behavior);
}

struct load backlog_of(const struct queue *queue)
{
	struct load backlog = queue->load;

	load_subtract(&backlog, queue->out);
	return backlog;
}

static bool has_reached(int64_t limit, uint64_t used)
{
	return limit != NO_LIMIT && used >= (uint64_t)limit;
}

struct limit_violation backlog_check_limits(const struct queue *queue)
{
	const struct attributes *limits = &queue->destination->attributes;

	/* A subscriber is not behind while all that waits for it is delayed. */
	if (!backlog_is_limited(queue) || !queue->counts[ENTRY_READY] ||
	    limit_behavior_evicts(backlog_limit_behavior(queue)))
		return (struct limit_violation){0};

	struct load backlog = backlog_of(queue);

	if (has_reached(limits->non_durable_max_messages, backlog.messages))
		return (struct limit_violation){.attribute = "non_durable_max_messages",
						.limit = (uint64_t)limits->non_durable_max_messages,
						.used = backlog.messages};
	if (has_reached(limits->non_durable_max_bytes, backlog.bytes))
		return (struct limit_violation){.attribute = "non_durable_max_bytes",
						.limit = (uint64_t)limits->non_durable_max_bytes,
						.used = backlog.bytes};
	return (struct limit_violation){0};
}

void backlog_note_arrival(struct queue *queue)
{
	if (backlog_is_limited(queue) && !queue->counts[ENTRY_READY])
		queue->subscription.progress_ms = broker_steady_ms(queue->broker);
}

void backlog_note_progress(struct queue *queue)
{
	if (!backlog_is_limited(queue))
		return;
	queue->subscription.progress_ms = broker_steady_ms(queue->broker);
	destination_wake_producers(queue->destination);
}

void backlog_note_blocking(const struct queue *queue)
{
	struct broker *broker = queue->broker;
	struct queues *queues = broker->queues;

	if (!backlog_is_limited(queue))
		return;
	if (!queues->blocking_ids.count)
		scheduler_wake_at(&broker->scheduler, &queues->close_stalled,
				  broker_steady_ms(broker) + BACKLOG_CHECK_MS);
	id_set_add(&queues->blocking_ids, queue->id);
}
