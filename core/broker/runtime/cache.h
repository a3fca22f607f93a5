/*
 * The bounded cache of messages in memory. It also maintains each message's references in the
 * store. Loop thread.
 *
 * A message is evicted only when every entry that needs it could read it back. So a non-persistent
 * message costs no disk until the cache is full, and is then spilled to the store.
 */
#pragma once

#include "base/id_map.h"
#include "broker/runtime/journal.h"

/* How much of a message the caller needs. */
enum need {
	NEED_NOTHING,
	NEED_HEAD,
	NEED_BODY,
};

struct cache {
	struct journal *journal;
	struct id_map by_id;
	struct list resident; /* oldest first */
	struct list evicting; /* evicted once they are durable; not counted in `bytes` */
	size_t bytes;
	size_t max_bytes;
};

void cache_init(struct cache *cache, struct journal *journal, size_t max_bytes);
void cache_free(struct cache *cache);

/* Adds a new message with the given numbers of entries, and stores it if any of them is durable. */
void cache_admit(struct cache *cache, uint64_t message_id, struct message *message,
		 uint32_t durable_entries, uint32_t other_entries);

/* Accounts for further entries of a message that already has one. */
void cache_share(struct cache *cache, uint64_t message_id, uint32_t durable_entries,
		 uint32_t other_entries);

/* Accounts for the removal of an entry. The message is deleted with its last entry. */
void cache_release(struct cache *cache, const struct entry *entry);

/* Makes the entry durable and its message stored, so that another node can take the entry over. */
void cache_export(struct cache *cache, struct entry *entry);

/* The message, borrowed until the cache next changes. NULL unless the needed part is in memory. */
struct message *cache_get(const struct cache *cache, uint64_t message_id, enum need need);

/* Caches a message that was read back from the store. */
void cache_add_fetched(struct cache *cache, uint64_t message_id, struct message *message);

/* Evicts down to the bound. Call between turns, so that a message is used before it is evicted. */
void cache_trim(struct cache *cache);
