#include "broker/eviction.h"

#include "broker/redelivery.h"

bool eviction_applies(const struct queue *queue)
{
	return queue->destination->attributes.limit_behavior >= LIMIT_REMOVE_OLDEST &&
	       !queue->destination->takes_dead_letters;
}

static struct entry *older(struct entry *a, struct entry *b)
{
	return !a || (b && b->position < a->position) ? b : a;
}

static struct entry *choose_victim(const struct queue *queue)
{
	bool by_priority =
		queue->destination->attributes.limit_behavior == LIMIT_REMOVE_LOW_PRIORITY;
	struct entry *victim = NULL;

	for (unsigned priority = 0; priority < PRIORITY_COUNT && !(victim && by_priority);
	     priority++) {
		victim = older(victim, entry_index_next(&queue->index, MARK_OFFERED + priority, 0));
		victim =
			older(victim, entry_index_next(&queue->index, MARK_DEFERRED + priority, 0));
	}
	return victim;
}

static bool grows_past(int64_t limit, uint64_t before, uint64_t after)
{
	return limit != NO_LIMIT && after > MAX((uint64_t)limit, before);
}

void eviction_make_room(struct queue *queue, struct load wanted)
{
	const struct attributes *limits = &queue->destination->attributes;
	struct load before = queue->load;

	while (eviction_applies(queue) && !queue->destination->foreign &&
	       (grows_past(limits->max_messages, before.messages,
			   queue->load.messages + wanted.messages) ||
		grows_past(limits->max_bytes, before.bytes, queue->load.bytes + wanted.bytes))) {
		struct entry *victim = choose_victim(queue);

		if (!victim)
			return;
		redelivery_evict(queue, victim);
	}
}
