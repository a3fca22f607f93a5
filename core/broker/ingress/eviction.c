#include "broker/ingress/eviction.h"

#include "broker/queue/dead_letter.h"

/* A queue that is its own dead-letter queue gains no room by dead-lettering what it evicts. */
static bool eviction_applies(const struct queue *queue)
{
	const struct destination *destination = queue->destination;
	const struct attributes *attributes = &destination->attributes;

	return attributes->limit_behavior >= LIMIT_REMOVE_OLDEST &&
	       !(attributes->dead_letter_evicted && destination->type == DESTINATION_QUEUE &&
		 slice_is(destination->name, attributes->dead_letter_queue));
}

struct load eviction_protected_load(const struct queue *queue)
{
	struct load load = queue->out;

	if (!eviction_applies(queue))
		return queue_load_with_reserved(queue);
	load_add(&load, queue->waiting_dead_letters);
	return load;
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
	     priority++)
		victim = older(victim,
			       entry_index_next(&queue->index, INDEX_EVICTABLE + priority, 0));
	return victim;
}

static bool grows_past(int64_t limit, uint64_t before, uint64_t after)
{
	return limit != NO_LIMIT && after > MAX((uint64_t)limit, before);
}

void eviction_make_room(struct queue *queue, struct load wanted, struct eviction_observer *observer)
{
	const struct attributes *limits = &queue->destination->attributes;
	struct load before = queue->load;

	while (eviction_applies(queue) && !queue->destination->remote &&
	       (grows_past(limits->max_messages, before.messages,
			   queue->load.messages + wanted.messages) ||
		grows_past(limits->max_bytes, before.bytes, queue->load.bytes + wanted.bytes))) {
		struct entry *victim = choose_victim(queue);

		if (!victim)
			return;
		if (observer)
			observer->evicting(observer, victim);
		dead_letter_evict(queue, victim);
	}
}
