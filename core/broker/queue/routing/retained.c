#include "broker/queue/routing/retained.h"

#include "broker/queue/queue.h"

enum {
	/* A topic's nodes in the tree, its entry's own provenance, and malloc's words. */
	TOPIC_OVERHEAD_BYTES = 320
};

static struct retained_index *index_of(const struct broker *broker)
{
	return &broker->queues->retained;
}

struct queue *retained_queue(const struct broker *broker)
{
	const struct destination *destination =
		registry_find_permanent(broker->registry, DESTINATION_QUEUE, SLICE(RETAINED_QUEUE));

	return destination && !destination->remote ? destination_own_queue(destination) : NULL;
}

struct queue *retained_obtain_queue(struct broker *broker)
{
	return destination_own_queue(
		destination_obtain_permanent_queue(broker, SLICE(RETAINED_QUEUE)));
}

struct blob *retained_provenance(struct slice topic, enum qos qos)
{
	return provenance_encode(&(struct provenance){
		.via = topic, .match = {.exists = true, .qos = (uint8_t)qos}, .is_retained = true});
}

static struct slice topic_of(const struct entry *entry)
{
	struct provenance provenance;

	provenance_decode(entry->provenance, &provenance);
	return provenance.via;
}

/* A topic has several only after an older one has been restored from the trash. */
static struct entry *newest_of(struct queue *queue, const id_set *positions)
{
	struct entry *newest = NULL;

	for (size_t i = 0; i < positions->count; i++) {
		struct entry *entry = entry_index_at(&queue->index, positions->items[i]);

		if (!newest || entry->id > newest->id)
			newest = entry;
	}
	return newest;
}

static const id_set *positions_of(const struct broker *broker, struct slice topic)
{
	return name_tree_get(&index_of(broker)->positions, topic);
}

struct entry *retained_find(const struct broker *broker, struct slice topic)
{
	const id_set *positions = positions_of(broker, topic);
	struct queue *queue = positions->count ? retained_queue(broker) : NULL;

	return queue ? newest_of(queue, positions) : NULL;
}

void retained_match(const struct broker *broker, struct slice pattern, id_set *positions)
{
	name_tree_match_pattern(&index_of(broker)->positions, pattern, positions);
}

struct entry *retained_at(const struct broker *broker, uint64_t position)
{
	struct queue *queue = retained_queue(broker);
	struct entry *entry = queue ? entry_index_at(&queue->index, position) : NULL;

	if (!entry || newest_of(queue, positions_of(broker, topic_of(entry))) != entry)
		return NULL;
	return entry;
}

void retained_clear(struct broker *broker, struct slice topic, const char *cause)
{
	for (struct entry *entry; (entry = retained_find(broker, topic));)
		queue_discard(retained_queue(broker), entry, NULL, cause);
}

void retained_take_over(struct broker *broker, struct slice topic, const struct entry *entry,
			enum qos qos)
{
	retained_clear(broker, topic, RETAINED_REPLACED);
	if (!entry->body_bytes)
		return;

	struct queue *queue = retained_obtain_queue(broker);
	struct entry *copy = entry_copy(entry);

	blob_release(copy->provenance);
	copy->provenance = retained_provenance(topic, qos);
	copy->id = journal_take_id(&broker->journal);
	copy->flags = ENTRY_SHARED | ENTRY_DURABLE;
	cache_share(&broker->cache, copy->message_id, 1, 0);
	queue->destination->totals.received++;
	queue_append(queue, copy);
}

static size_t footprint_bytes(struct slice topic)
{
	return TOPIC_OVERHEAD_BYTES + 2 * topic.length;
}

static void count_memory(struct broker *broker, size_t bytes)
{
	memory_budget_update(&broker->memory, MEMORY_ENTRIES, &index_of(broker)->counted_bytes,
			     bytes);
}

void retained_enter(struct queue *queue, const struct entry *entry)
{
	struct retained_index *index = index_of(queue->broker);
	struct slice topic = topic_of(entry);

	if (!topic.length)
		return;
	name_tree_add(&index->positions, topic, entry->position);
	count_memory(queue->broker, index->counted_bytes + footprint_bytes(topic));
}

void retained_leave(struct queue *queue, const struct entry *entry)
{
	struct retained_index *index = index_of(queue->broker);
	struct slice topic = topic_of(entry);

	if (!topic.length)
		return;
	name_tree_remove(&index->positions, topic, entry->position);
	count_memory(queue->broker, index->counted_bytes - footprint_bytes(topic));
}

void retained_free_index(struct broker *broker)
{
	name_tree_free(&index_of(broker)->positions);
	count_memory(broker, 0);
}
