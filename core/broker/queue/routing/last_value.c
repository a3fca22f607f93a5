#include "broker/queue/routing/last_value.h"

#include "broker/queue/queue.h"

enum {
	/* A key's node in the map, its entry's own provenance, and malloc's words. */
	KEY_OVERHEAD_BYTES = 112
};

struct last_value {
	struct named named;
	struct link link;
	uint64_t position; /* of the newest entry, which may have left */
	size_t entries;    /* that have the key */
	char key[];
};

static size_t footprint_bytes(struct slice key)
{
	return sizeof(struct last_value) + 2 * key.length + KEY_OVERHEAD_BYTES;
}

static struct slice key_of(const struct entry *entry)
{
	struct provenance provenance;

	if (!entry->provenance)
		return (struct slice){0};
	provenance_decode(entry->provenance, &provenance);
	return provenance.last_value;
}

static struct last_value *find(const struct queue *queue, const struct entry *entry)
{
	const struct name_map *by_key = &queue->last_values.by_key;

	return by_key->count ? name_map_find(by_key, key_of(entry), struct last_value) : NULL;
}

static void forget(struct queue *queue, struct last_value *value)
{
	memory_budget_remove(&queue->broker->memory, MEMORY_ENTRIES,
			     footprint_bytes(value->named.name));
	name_map_remove(&queue->last_values.by_key, &value->named);
	link_remove(&value->link);
	free(value);
}

void last_values_init(struct queue *queue)
{
	list_init(&queue->last_values.all);
}

void last_values_free(struct queue *queue)
{
	list_each(value, &queue->last_values.all, struct last_value, link)
		forget(queue, value);
}

void last_value_set_key(const struct queue *queue, struct entry *entry,
			const struct message *message)
{
	const char *name = queue->destination->attributes.last_value_key;
	struct provenance provenance;
	struct buffer key = {0};

	if (!*name || entry->due_ms > broker_now_ms(queue->broker))
		return;
	/* With the property's name in the key, a change of the attribute makes no keys collide. */
	buffer_printf(&key, "%s=", name);
	value_add_text(&key, properties_find(message->headers.properties, slice_of(name)));
	if (key.length > strlen(name) + 1) {
		struct blob *before = entry->provenance;

		provenance_decode(before, &provenance);
		provenance.last_value = buffer_slice(&key);
		entry->provenance = provenance_encode(&provenance);
		blob_release(before);
	}
	buffer_free(&key);
}

void last_value_clear_key(struct entry *entry)
{
	struct blob *before = entry->provenance;
	struct provenance provenance;

	if (!key_of(entry).length)
		return;
	provenance_decode(before, &provenance);
	provenance.last_value = (struct slice){0};
	entry->provenance = provenance_encode(&provenance);
	blob_release(before);
}

static void discard(struct queue *queue, struct entry *entry)
{
	queue->destination->totals.discarded++;
	discards_add(queue->broker, DISCARD_REPLACED, queue_ref_of(queue), 1);
	queue_discard(queue, entry, NULL, "A newer message had the same last_value_key.");
}

void last_value_make_way(struct queue *queue, const struct entry *arriving,
			 const struct reserved_range *range)
{
	const struct last_value *value = find(queue, arriving);
	struct entry *older = value ? entry_index_at(&queue->index, value->position) : NULL;

	if (older && entry_is_waiting(older) && (!range || older->position < range->next_position))
		discard(queue, older);
}

bool last_value_discard_if_stale(struct queue *queue, struct entry *entry)
{
	const struct last_value *value = find(queue, entry);
	bool is_stale = value && value->position > entry->position &&
			*queue->destination->attributes.last_value_key;

	if (is_stale)
		discard(queue, entry);
	return is_stale;
}

void last_value_enter(struct queue *queue, const struct entry *entry)
{
	struct slice key = key_of(entry);

	if (!key.length)
		return;

	struct last_value *value = find(queue, entry);

	if (!value) {
		value = memory_zeroed(1, sizeof(*value) + key.length);
		slice_copy(value->key, key);
		value->named.name = (struct slice){value->key, key.length};
		name_map_put(&queue->last_values.by_key, &value->named);
		list_append(&queue->last_values.all, &value->link);
		memory_budget_add(&queue->broker->memory, MEMORY_ENTRIES, footprint_bytes(key));
	}
	value->entries++;
	value->position = MAX(value->position, entry->position);
}

void last_value_leave(struct queue *queue, const struct entry *entry)
{
	struct last_value *value = find(queue, entry);

	if (value && !--value->entries)
		forget(queue, value);
}
