#include "broker/queue/routing/spare_topics.h"

#include "broker/queue/destination.h"

/* Dropping a topic would forget the count of producers that its limit depends on. */
static bool is_needed(const struct destination *topic)
{
	return destination_is_in_use(topic) ||
	       (topic->producers && topic->attributes.max_producers != NO_LIMIT);
}

/* Visits each topic that is needed at most once, so that the task comes to rest. */
static size_t drop_oldest(struct spare_topics *spare)
{
	size_t used = 0;

	for (size_t kept = 0; spare->unstored_count > LIMIT_UNSTORED_TOPICS && kept < SLICE_UNITS;
	     used++) {
		// NOLINTNEXTLINE(clang-analyzer-unix.Malloc): a deleted topic has left the list
		struct destination *topic =
			list_first(&spare->unstored, struct destination, usage.among_unstored);

		if (is_needed(topic)) {
			list_move_last(&spare->unstored, &topic->usage.among_unstored);
			kept++;
		} else {
			spare->dropped_sends += topic->totals.received;
			destination_delete(topic);
		}
	}
	return used;
}

/* It drops as many as one turn's sends can create, so it keeps up with any producer. */
static size_t drop(struct task *task)
{
	struct queues *queues = CONTAINER_OF(task, struct queues, spare_topics.drop);
	struct spare_topics *spare = &queues->spare_topics;
	size_t used = drop_oldest(spare);

	for (size_t i = 0; i < SLICE_UNITS && spare->emptied_ids.count; i++, used++) {
		struct destination *topic =
			registry_destination(queues->broker->registry,
					     spare->emptied_ids.items[--spare->emptied_ids.count]);

		if (topic && !is_needed(topic))
			destination_delete(topic);
	}
	if (spare->emptied_ids.count)
		scheduler_wake(&queues->broker->scheduler, task);
	return MIN(used, SLICE_UNITS);
}

void spare_topics_init(struct broker *broker)
{
	list_init(&broker->queues->spare_topics.unstored);
	broker->queues->spare_topics.drop.run = drop;
}

void spare_topics_free(struct broker *broker)
{
	scheduler_cancel(&broker->scheduler, &broker->queues->spare_topics.drop);
	array_free(&broker->queues->spare_topics.emptied_ids);
}

void spare_topics_note_use(struct destination *topic)
{
	struct spare_topics *spare = &topic->broker->queues->spare_topics;

	spare->unstored_count += !link_listed(&topic->usage.among_unstored);
	list_move_last(&spare->unstored, &topic->usage.among_unstored);
	if (spare->unstored_count > LIMIT_UNSTORED_TOPICS)
		scheduler_wake(&topic->broker->scheduler, &spare->drop);
}

void spare_topics_forget(struct destination *topic)
{
	topic->broker->queues->spare_topics.unstored_count -=
		link_listed(&topic->usage.among_unstored);
	link_remove(&topic->usage.among_unstored);
}

void spare_topics_note_emptied(const struct destination *topic)
{
	struct spare_topics *spare = &topic->broker->queues->spare_topics;

	id_set_add(&spare->emptied_ids, topic->id);
	scheduler_wake(&topic->broker->scheduler, &spare->drop);
}
