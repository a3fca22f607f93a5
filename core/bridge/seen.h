/*
 * Duplicate detection for a pulling bridge: hashes of its latest messages. Loop thread.
 *
 * A source redelivers a message only on a later connection. So a hash that arrives twice on one
 * connection belongs to different messages, and is not used to detect duplicates from then on.
 */
#pragma once

#include "base/id_map.h"
#include "broker/runtime/journal.h"

struct seen {
	uint64_t bridge_id;
	struct id_map hashes; /* each maps to its latest cached_id */
	size_t count;         /* of cached ids */
	uint32_t link_number; /* of the current connection to the source, from 1 */
	struct list pages;    /* oldest first; each is stored as one record */
	bool unsaved;         /* the last page has changed since it was stored */
};

void seen_init(struct seen *seen, uint64_t bridge_id);
void seen_free(struct seen *seen);

/* Whether the hash repeats one from an earlier connection. True at most once on each connection. */
bool seen_take_repeat(struct seen *seen, uint64_t hash);
void seen_end_link(struct seen *seen);

/*
 * Adds the hash of a new message. id_cache_save() must follow in the same turn, so that the hash is
 * committed in the same batch as its message.
 */
void seen_add(struct seen *seen, struct journal *journal, uint64_t hash);

/* Stores the last page, and drops the oldest pages while at least `kept` hashes remain. */
void seen_save(struct seen *seen, struct journal *journal, size_t kept);

/* Returns the id of the bridge that a RECORD_BRIDGE_SEEN belongs to. */
uint64_t seen_owner(const struct record *record);
bool seen_restore(struct seen *seen, const struct record *record);
