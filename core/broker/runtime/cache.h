/*
 * The messages that are in memory, within a bound, and each message's claims on the store.
 * Loop thread.
 *
 * A message leaves only when every entry that needs it could read it back. So a non-persistent
 * message costs no disk until the cache is full, and then spills.
 */
#pragma once

#include "base/id_map.h"
#include "broker/runtime/journal.h"

/* How much of a message a step needs. */
enum need {
	NEED_NOTHING,
	NEED_HEAD,
	NEED_BODY,
};

struct cache {
	struct journal *journal;
	struct id_map by_id;
	struct list staying; /* oldest first */
	struct list leaving; /* waiting to be durable; not counted in `bytes` */
	size_t bytes;
	size_t max_bytes;
};

void cache_init(struct cache *cache, struct journal *journal, size_t max_bytes);
void cache_free(struct cache *cache);

/* Takes in a new message for so many durable entries and so many others. */
void cache_admit(struct cache *cache, uint64_t message_id, struct message *message,
		 uint32_t durable_entries, uint32_t other_entries);

/* Accounts for further entries of a message that has one already. */
void cache_share(struct cache *cache, uint64_t message_id, uint32_t durable_entries,
		 uint32_t other_entries);

/* Accounts for the end of an entry. The message goes with its last one. */
void cache_release(struct cache *cache, const struct entry *entry);

/* Makes the entry durable if it is not, since it leaves for another node. */
void cache_export(struct cache *cache, struct entry *entry);

/* Borrowed until the cache next changes. NULL if less than is needed is in memory. */
struct message *cache_get(const struct cache *cache, uint64_t message_id, enum need need);

/* Keeps a message that was read back. */
void cache_add_fetched(struct cache *cache, uint64_t message_id, struct message *message);

/* Returns to the bound. Call it between turns, so that what was just read gets used first. */
void cache_trim(struct cache *cache);
