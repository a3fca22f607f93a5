#include "broker/ingress/queue_limits.h"

static bool exceeds(int64_t limit, uint64_t used, uint64_t wanted)
{
	return limit != NO_LIMIT && used + wanted > (uint64_t)limit;
}

struct limit_violation queue_check_limits(const struct queue *queue, struct load used,
					  struct load wanted)
{
	const struct attributes *limits = &queue->destination->attributes;

	if (exceeds(limits->max_messages, used.messages, wanted.messages))
		return (struct limit_violation){.attribute = "max_messages",
						.limit = (uint64_t)limits->max_messages,
						.used = used.messages,
						.wanted = wanted.messages};
	if (exceeds(limits->max_bytes, used.bytes, wanted.bytes))
		return (struct limit_violation){.attribute = "max_bytes",
						.limit = (uint64_t)limits->max_bytes,
						.used = used.bytes,
						.wanted = wanted.bytes};
	return (struct limit_violation){0};
}

struct load queue_load_with_reserved(const struct queue *queue)
{
	struct load load = queue->destination->remote ? queue->cluster.owner_load : queue->load;

	load_subtract(&load, queue->pending.added);
	load_add(&load, queue->reserved);
	return load;
}

void queue_reserve(struct queue *queue, struct load load)
{
	load_add(&queue->reserved, load);
}

void queue_unreserve(struct queue *queue, struct load load)
{
	load_subtract(&queue->reserved, load);
	destination_wake_producers(queue->destination);
}
