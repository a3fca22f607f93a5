/*
 * Duplicate detection for a pulling bridge: hashes of its latest messages. Loop thread.
 *
 * A source redelivers a message only on a later connection. So a hash that arrives twice on one
 * connection belongs to different messages, and is not used to detect duplicates from then on.
 */
#pragma once

#include "base/id_map.h"
#include "bridge/local_broker.h"

struct id_cache {
	uint64_t bridge_id;
	struct id_map hashes;       /* each maps to its latest cached_id */
	size_t count;               /* of cached ids */
	uint32_t connection_number; /* of the current connection to the source, from 1 */
	struct list pages;          /* oldest first; each is stored as one record */
	bool unsaved;               /* the last page has changed since it was stored */
};

void id_cache_init(struct id_cache *id_cache, uint64_t bridge_id);
void id_cache_free(struct id_cache *id_cache);

/* Whether the hash repeats one from an earlier connection. True at most once on each connection. */
bool id_cache_take_duplicate(struct id_cache *id_cache, uint64_t hash);
void id_cache_end_connection(struct id_cache *id_cache);

/*
 * Adds the hash of a new message. id_cache_save() must follow in the same turn, so that the hash is
 * committed in the same batch as its message.
 */
void id_cache_add(struct id_cache *id_cache, struct broker *broker, uint64_t hash);

/* Stores the last page, and drops the oldest pages while at least `kept` hashes remain. */
void id_cache_save(struct id_cache *id_cache, struct broker *broker, size_t kept);

/* Returns the id of the bridge that a RECORD_BRIDGE_ID_CACHE belongs to. */
uint64_t id_cache_record_bridge_id(const struct record *record);
bool id_cache_restore(struct id_cache *id_cache, const struct record *record);
