#include "broker/runtime/cache.h"

struct cached {
	struct link link;
	uint64_t id;
	struct message *message;
	struct read_share *share; /* NULL unless it was read ahead and is not used yet */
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
	list_init(&cache->shares);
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

static void unlist_if_idle(struct cache *cache, struct read_share *share)
{
	if (share->reading || !list_empty(&share->messages) || !link_listed(&share->link))
		return;
	link_remove(&share->link);
	cache->share_count--;
}

static void leave_share(struct cache *cache, struct cached *cached)
{
	struct read_share *share = cached->share;

	if (!share)
		return;
	cached->share = NULL;
	cache->read_ahead_bytes -= cost_bytes(cached);
	list_move_last(&cache->resident, &cached->link);
	unlist_if_idle(cache, share);
}

static void drop(struct cache *cache, struct cached *cached)
{
	leave_share(cache, cached);
	if (!cached->evicting)
		cache->bytes -= cost_bytes(cached);
	link_remove(&cached->link);
	id_map_remove(&cache->by_id, cached->id);
	message_release(cached->message);
	free(cached);
}

void cache_free(struct cache *cache)
{
	assert(!cache->share_count);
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
	leave_share(cache, cached);
	if (!cached->evicting)
		cache->bytes -= cost_bytes(cached);
	cached->evicting = true;
	list_move_last(&cache->evicting, &cached->link);
}

void cache_spill(struct cache *cache, uint64_t message_id, struct message *message)
{
	struct cached *cached = insert(cache, message_id, message);

	cached->entries = 1;
	put(cache, cached, 0, 1);
	evict(cache, cached);
}

void cache_release_spill(struct cache *cache, uint64_t message_id)
{
	cache_release(cache, &(struct entry){.message_id = message_id, .flags = ENTRY_SHARED});
}

void cache_evict_when_durable(struct cache *cache, uint64_t message_id)
{
	struct cached *cached = id_map_get(&cache->by_id, message_id);

	if (cached && !cached->memory_only)
		evict(cache, cached);
}

void cache_export(struct cache *cache, struct entry *entry)
{
	struct cached *cached = id_map_get(&cache->by_id, entry->message_id);

	if (entry->flags & ENTRY_DURABLE) {
		/* The entry's durable reference moves with it. */
	} else if (cached && cached->memory_only) {
		/* The others get their references too, so that the message is written only once. */
		put(cache, cached, 1, cached->memory_only - 1);
		cached->memory_only = 0;
	} else {
		journal_change_refs(
			cache->journal, CHANGE_ADD_REFS,
			(struct message_refs){.message_id = entry->message_id, .durable = 1});
		journal_change_refs(
			cache->journal, CHANGE_DROP_REFS,
			(struct message_refs){.message_id = entry->message_id, .transient = 1});
	}
	if (!(entry->flags & ENTRY_DURABLE))
		entry->flags |= ENTRY_DURABLE | ENTRY_EXPORTED;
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

static size_t max_read_ahead_bytes(const struct cache *cache)
{
	return cache->max_bytes / 2;
}

void read_share_init(struct read_share *share)
{
	*share = (struct read_share){0};
	list_init(&share->messages);
}

size_t cache_begin_read(struct cache *cache, struct read_share *share)
{
	cache->share_count += !link_listed(&share->link);
	list_move_last(&cache->shares, &share->link);
	share->reading = true;
	return max_read_ahead_bytes(cache) / cache->share_count;
}

void cache_end_read(struct cache *cache, struct read_share *share)
{
	share->reading = false;
	unlist_if_idle(cache, share);
}

void cache_add_fetched(struct cache *cache, struct read_share *share, uint64_t message_id,
		       struct message *message)
{
	struct cached *cached = id_map_get(&cache->by_id, message_id);

	if (cached && (cached->message->has_body || !message->has_body))
		return;
	if (cached)
		drop(cache, cached);
	assert(share->reading);
	cached = insert(cache, message_id, message);
	cached->share = share;
	list_move_last(&share->messages, &cached->link);
	cache->read_ahead_bytes += cost_bytes(cached);
}

void cache_mark_used(struct cache *cache, struct read_share *share, uint64_t message_id)
{
	if (list_empty(&share->messages))
		return;
	struct cached *cached = id_map_get(&cache->by_id, message_id);

	if (cached && cached->share == share)
		leave_share(cache, cached);
}

void cache_give_up_share(struct cache *cache, struct read_share *share)
{
	list_each(cached, &share->messages, struct cached, link)
		leave_share(cache, cached);
	cache_end_read(cache, share);
}

static bool has_excess_read_ahead(const struct cache *cache)
{
	return cache->bytes > cache->max_bytes &&
	       cache->read_ahead_bytes > max_read_ahead_bytes(cache);
}

/* Shares shrink as more queues read. Each loses first the messages that it would need last. */
static void trim_shares(struct cache *cache)
{
	list_each(share, &cache->shares, struct read_share, link) {
		if (!has_excess_read_ahead(cache))
			return;
		while (has_excess_read_ahead(cache) && !list_empty(&share->messages))
			// NOLINTNEXTLINE(clang-analyzer-unix.Malloc): evict() unlinks it
			evict(cache,
			      CONTAINER_OF(share->messages.ends.previous, struct cached, link));
	}
}

void cache_trim(struct cache *cache)
{
	uint64_t durable_batch = cache->journal->durable_batch;

	list_each(cached, &cache->evicting, struct cached, link) {
		if (cached->stored_by_batch > durable_batch)
			break;
		drop(cache, cached);
	}
	trim_shares(cache);
	list_each(cached, &cache->resident, struct cached, link) {
		if (cache->bytes <= cache->max_bytes)
			break;
		if (cached->memory_only)
			put(cache, cached, 0, cached->memory_only);
		cached->memory_only = 0;
		evict(cache, cached);
	}
}
