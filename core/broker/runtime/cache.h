/*
 * The bounded cache of messages in memory. It also maintains each message's references in the
 * store. Loop thread.
 *
 * A message is evicted only when every entry that needs it could read it back. So a non-persistent
 * message costs no disk until the cache is full, and is then spilled to the store.
 *
 * Up to half of the cache is kept for messages that were read ahead and are not used yet. The
 * queues that are reading share that half equally, so neither new messages nor another queue's
 * reads push out what a slow consumer will want next.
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

/* What one queue has read ahead and not used yet. */
struct read_share {
	struct link link;     /* in the cache's `shares`, while it is reading or has messages */
	struct list messages; /* in the order in which they were read */
	bool reading;
};

struct cache {
	struct journal *journal;
	struct id_map by_id;
	struct list resident; /* oldest first */
	struct list evicting; /* evicted once they are durable; not counted in `bytes` */
	struct list shares;   /* the one that has gone longest without a read comes first */
	size_t share_count;
	size_t read_ahead_bytes; /* the part of `bytes` that is in shares, and not in `resident` */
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

/*
 * Stores a new message that has no entry, with the reference of one that is shared and not durable.
 */
void cache_spill(struct cache *cache, uint64_t message_id, struct message *message);
void cache_release_spill(struct cache *cache, uint64_t message_id);

/* For a message that nobody will need before it is evicted anyway. One that is not stored stays. */
void cache_evict_when_durable(struct cache *cache, uint64_t message_id);

/* Makes the entry durable and its message stored, so that another node can take the entry over. */
void cache_export(struct cache *cache, struct entry *entry);

/* The message, borrowed until the cache next changes. NULL unless the needed part is in memory. */
struct message *cache_get(const struct cache *cache, uint64_t message_id, enum need need);

void read_share_init(struct read_share *share);

/* Call around each read for a share. cache_begin_read() returns the bytes that it may hold. */
size_t cache_begin_read(struct cache *cache, struct read_share *share);
void cache_end_read(struct cache *cache, struct read_share *share);

/* Caches a message that was read back from the store, as a part of the share. */
void cache_add_fetched(struct cache *cache, struct read_share *share, uint64_t message_id,
		       struct message *message);

/* Takes one message, or all, out of the share. They stay cached like any other message. */
void cache_mark_used(struct cache *cache, struct read_share *share, uint64_t message_id);
void cache_give_up_share(struct cache *cache, struct read_share *share);

/* Evicts down to the bound. Call between turns, so that a message is used before it is evicted. */
void cache_trim(struct cache *cache);
