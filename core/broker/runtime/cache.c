#include "broker/runtime/cache.h"

struct cached {
	struct link link;
	uint64_t id;
	struct message *message;
	uint64_t stored_by_batch;
	uint32_t entries;     /* 0 if unknown, as it is for a message that was read back */
	uint32_t memory_only; /* non-durable entries without a reference in the store */
	bool evicting;
};

void cache_init(struct cache *cache, struct journal *journal, size_t max_bytes)
{
	*cache = (struct cache){.journal = journal, .max_bytes = max_bytes};
	list_init(&cache->resident);
	list_init(&cache->evicting);
}

static size_t cost_bytes(const struct cached *cached)
{
	return sizeof(*cached) + message_footprint_bytes(cached->message);
}

static struct cached *insert(struct cache *cache, uint64_t id, struct message *message)
{
	struct cached *cached = memory_allocate(sizeof(*cached));

	*cached = (struct cached){.id = id, .message = message_retain(message)};
	id_map_put(&cache->by_id, id, cached);
	list_append(&cache->resident, &cached->link);
	cache->bytes += cost_bytes(cached);
	return cached;
}

static void drop(struct cache *cache, struct cached *cached)
{
	if (!cached->evicting)
		cache->bytes -= cost_bytes(cached);
	link_remove(&cached->link);
	id_map_remove(&cache->by_id, cached->id);
	message_release(cached->message);
	free(cached);
}

void cache_free(struct cache *cache)
{
	list_append_all(&cache->resident, &cache->evicting);
	list_each(cached, &cache->resident, struct cached, link)
		drop(cache, cached);
	id_map_free(&cache->by_id);
}

static void put(struct cache *cache, struct cached *cached, uint32_t durable, uint32_t transient)
{
	journal_change_refs(cache->journal, CHANGE_PUT_MESSAGE,
			    (struct message_refs){.message_id = cached->id,
						  .message = cached->message,
						  .durable = durable,
						  .transient = transient});
	cached->stored_by_batch = cache->journal->latest_batch;
}

void cache_admit(struct cache *cache, uint64_t message_id, struct message *message,
		 uint32_t durable_entries, uint32_t other_entries)
{
	struct cached *cached = insert(cache, message_id, message);

	cached->entries = durable_entries + other_entries;
	cached->memory_only = other_entries;
	assert(cached->entries);
	if (durable_entries)
		put(cache, cached, durable_entries, 0);
}

void cache_share(struct cache *cache, uint64_t message_id, uint32_t durable_entries,
		 uint32_t other_entries)
{
	struct cached *cached = id_map_get(&cache->by_id, message_id);
	struct message_refs refs = {
		.message_id = message_id, .durable = durable_entries, .transient = other_entries};

	if (cached && cached->entries)
		cached->entries += durable_entries + other_entries;
	if (cached && cached->memory_only) {
		cached->memory_only += other_entries;
		refs.transient = 0;
	}
	if (refs.durable || refs.transient)
		journal_change_refs(cache->journal, CHANGE_ADD_REFS, refs);
}

void cache_release(struct cache *cache, const struct entry *entry)
{
	struct cached *cached = id_map_get(&cache->by_id, entry->message_id);
	bool durable = entry->flags & ENTRY_DURABLE;
	bool alone = !(entry->flags & ENTRY_SHARED);

	if (!durable && cached && cached->memory_only)
		cached->memory_only--;
	else
		journal_change_refs(cache->journal, CHANGE_DROP_REFS,
				    (struct message_refs){.message_id = entry->message_id,
							  .durable = durable,
							  .transient = !durable,
							  .sole = durable && alone,
							  .body_bytes = entry->body_bytes});

	if (cached && (alone || (cached->entries && --cached->entries == 0)))
		drop(cache, cached);
}

/* A message stays readable until the batch that stores it is durable. */
static void evict(struct cache *cache, struct cached *cached)
{
	if (cached->stored_by_batch <= cache->journal->durable_batch) {
		drop(cache, cached);
		return;
	}
	if (!cached->evicting)
		cache->bytes -= cost_bytes(cached);
	cached->evicting = true;
	list_move_last(&cache->evicting, &cached->link);
}

void cache_export(struct cache *cache, struct entry *entry)
{
	struct cached *cached = id_map_get(&cache->by_id, entry->message_id);

	if (entry->flags & ENTRY_DURABLE) {
		/* The entry's durable reference moves with it. */
	} else if (cached && cached->memory_only) {
		cached->memory_only--;
		put(cache, cached, 1, 0);
	} else {
		journal_change_refs(
			cache->journal, CHANGE_ADD_REFS,
			(struct message_refs){.message_id = entry->message_id, .durable = 1});
		journal_change_refs(
			cache->journal, CHANGE_DROP_REFS,
			(struct message_refs){.message_id = entry->message_id, .transient = 1});
	}
	entry->flags |= ENTRY_DURABLE;
	if (cached && entry->flags & ENTRY_SHARED)
		cached->entries = 0;
	else if (cached)
		evict(cache, cached);
}

struct message *cache_get(const struct cache *cache, uint64_t message_id, enum need need)
{
	const struct cached *cached = id_map_get(&cache->by_id, message_id);

	return cached && (need < NEED_BODY || cached->message->has_body) ? cached->message : NULL;
}

void cache_add_fetched(struct cache *cache, uint64_t message_id, struct message *message)
{
	struct cached *cached = id_map_get(&cache->by_id, message_id);

	if (cached && (cached->message->has_body || !message->has_body))
		return;
	if (cached)
		drop(cache, cached);
	insert(cache, message_id, message);
}

void cache_trim(struct cache *cache)
{
	uint64_t durable_batch = cache->journal->durable_batch;

	list_each(cached, &cache->evicting, struct cached, link) {
		if (cached->stored_by_batch > durable_batch)
			break;
		drop(cache, cached);
	}
	list_each(cached, &cache->resident, struct cached, link) {
		if (cache->bytes <= cache->max_bytes)
			break;
		if (cached->memory_only)
			put(cache, cached, 0, cached->memory_only);
		cached->memory_only = 0;
		evict(cache, cached);
	}
}
