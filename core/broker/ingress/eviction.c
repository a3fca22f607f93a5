#include "broker/ingress/eviction.h"

#include "broker/ingress/backlog.h"
#include "broker/ingress/queue_limits.h"
#include "broker/queue/dead_letter.h"
#include "broker/queue/departures/retention.h"
#include "broker/queue/departures/tracing.h"

/* A queue that is its own dead-letter queue gains no room by dead-lettering what it evicts. */
static bool eviction_applies(const struct queue *queue)
{
	const struct destination *destination = queue->destination;

	return limit_behavior_evicts(backlog_limit_behavior(queue)) &&
	       !(destination->attributes.dead_letter_evicted &&
		 dead_letter_queue_is_itself(destination));
}

struct load eviction_protected_load(const struct queue *queue)
{
	struct load load = queue->out;

	if (!eviction_applies(queue))
		return queue_load_with_reserved(queue);
	if (queue->subscription.id)
		return (struct load){0};
	load_add(&load, queue->waiting_dead_letters);
	return load;
}

static struct entry *older(struct entry *a, struct entry *b)
{
	return !a || (b && b->position < a->position) ? b : a;
}

static struct entry *choose_victim(const struct queue *queue)
{
	bool by_priority = backlog_limit_behavior(queue) == LIMIT_REMOVE_LOW_PRIORITY;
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

/* What counts against the limits of a queue that evicts. */
static struct load counted_load(const struct queue *queue)
{
	return queue->subscription.id ? backlog_of(queue) : queue->load;
}

static bool lacks_room(const struct queue *queue, struct load before, struct load wanted)
{
	const struct attributes *limits = &queue->destination->attributes;
	struct load after = counted_load(queue);

	load_add(&after, wanted);
	if (grows_past(limits->max_messages, before.messages, after.messages) ||
	    grows_past(limits->max_bytes, before.bytes, after.bytes))
		return true;
	return backlog_is_limited(queue) &&
	       (grows_past(limits->non_durable_max_messages, before.messages, after.messages) ||
		grows_past(limits->non_durable_max_bytes, before.bytes, after.bytes));
}

static void evict(struct queue *queue, struct load before, struct load wanted,
		  struct eviction_observer *observer)
{
	if (!eviction_applies(queue) || queue->destination->remote)
		return;
	while (lacks_room(queue, before, wanted)) {
		struct entry *victim = choose_victim(queue);

		if (!victim)
			return;
		if (observer)
			observer->evicting(observer, victim);
		dead_letter_evict(queue, victim);
	}
}

void eviction_make_room(struct queue *queue, struct load wanted, struct eviction_observer *observer)
{
	evict(queue, counted_load(queue), wanted, observer);
}

void eviction_discard_one(struct queue *queue)
{
	struct entry *victim = choose_victim(queue);

	if (!victim)
		return;
	queue->destination->totals.discarded++;
	discards_add(queue->broker, DISCARD_EVICTED, queue_ref_of(queue), 1);
	tracing_note(queue, victim, (struct event){.kind = TRACE_EVICTED});
	retention_remove(queue, victim, DEPARTURE_EVICTED, NULL);
}

void eviction_fill_range(struct queue *queue, struct reserved_range *range, struct entry *entry)
{
	struct load before = counted_load(queue);
	bool has_later_entries =
		eviction_applies(queue) &&
		entry_index_next(&queue->index, INDEX_PRESENT, range->next_position);

	if (!has_later_entries)
		evict(queue, before, load_of(entry), NULL);
	queue_fill_range(queue, range, entry);
	if (has_later_entries)
		evict(queue, before, (struct load){0}, NULL);
}
