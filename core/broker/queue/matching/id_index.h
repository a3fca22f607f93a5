/*
 * Finds a queue's entries by correlation id or by message id, so that a consumer that selects one
 * reply does not read all the others. Loop thread.
 *
 * An index covers every entry before `end_position`, whatever its state. It holds only hashes and
 * positions, so a hit may have left the queue or have another id, and the caller must check it.
 */
#pragma once

#include "broker/runtime/broker_state.h"
#include "message/entry_index.h"
#include "message/selector/selector.h"

enum id_header {
	ID_HEADER_CORRELATION,
	ID_HEADER_MESSAGE,
	ID_HEADER_COUNT,
};

enum {
	ID_INDEX_IDLE_MS = 60 * 1000,
};

/* The id that a message must have to match a selector. */
struct wanted_id {
	bool exists;
	enum id_header header;
	uint32_t hash;
};

struct id_index {
	struct broker *broker;
	struct id_index **owner;
	enum id_header header;
	uint64_t end_position;

	ARRAY_OF(struct id_segment) segments; /* in order of position */
	size_t record_count;
	size_t next_to_prune;
	size_t record_bytes;
	size_t counted_bytes; /* in the broker's memory budget */

	int64_t used_ms;
	struct task free_if_idle;
};

struct wanted_id wanted_id_of(const struct selector *selector);

/* Sets `*owner` to a new index. One that is unused for ID_INDEX_IDLE_MS frees itself. */
void id_index_create(struct id_index **owner, struct broker *broker, enum id_header header);

/* Accepts NULL. Sets the owner's pointer to NULL. */
void id_index_free(struct id_index *index);

/* Adds the queue's first entry at or after `end_position`. A damaged one has no message. */
void id_index_add(struct id_index *index, const struct envelope *envelope);

/* The first position, from the given one on, that has the hash or that the index does not cover. */
uint64_t id_index_seek(struct id_index *index, uint32_t hash, uint64_t position);

/* Forgets a bounded number of entries that have left the queue, if most of the index is such. */
void id_index_prune(struct id_index *index, const struct entry_index *entries,
		    uint64_t entry_count);
