/*
 * The entries of one queue, by position. Loop thread. The zero index is empty.
 *
 * It is a radix tree whose nodes summarise, in one bit for each child, which marks occur below.
 * Entries never change position, so a message that comes back, comes due or changes priority only
 * flips marks, and finding the next entry with a mark takes a few steps at any depth.
 */
#pragma once

#include "base/id_set.h"
#include "message/entry.h"
#include "message/message.h"

enum {
	INDEX_PRESENT,  /* every entry */
	INDEX_MATCHED,  /* the running job has yet to deal with it */
	INDEX_CHOSEN,   /* the running job means to change it */
	INDEX_PRIORITY, /* plus its priority: every entry */
	INDEX_OFFERED = INDEX_PRIORITY + PRIORITY_COUNT, /* plus its priority: may be dispatched */
	INDEX_DEFERRED =
		INDEX_OFFERED + PRIORITY_COUNT, /* plus its priority: waits, but is not offered */
	INDEX_EVICTABLE = INDEX_DEFERRED +
			  PRIORITY_COUNT, /* plus its priority: waits, and is no dead letter */
	INDEX_BIT_COUNT = INDEX_EVICTABLE + PRIORITY_COUNT,
};

struct entry_index {
	struct index_node *root;
};

/* Frees the entries too. */
void entry_index_free(struct entry_index *index);

/* The entry's position must be free. It gets INDEX_PRESENT and no other. */
void entry_index_insert(struct entry_index *index, struct entry *entry);
void entry_index_remove(struct entry_index *index, const struct entry *entry);

struct entry *entry_index_at(const struct entry_index *index, uint64_t position);

void entry_index_set_bit(struct entry_index *index, const struct entry *entry, unsigned mark,
			 bool on);
bool entry_index_has_bit(const struct entry_index *index, const struct entry *entry, unsigned mark);
bool entry_index_any(const struct entry_index *index, unsigned mark);

/* How many offered entries of that priority stand before the position. */
uint64_t entry_index_count_offered(const struct entry_index *index, unsigned priority,
				   uint64_t before_position);

/* The first entry with the mark at or after the position, or NULL. */
struct entry *entry_index_next(const struct entry_index *index, unsigned mark, uint64_t position);

/*
 * The same, but passes over parts of the tree that cannot hold any of the ids, which may be NULL.
 * The caller still checks the entry's id.
 */
struct entry *entry_index_next_near(const struct entry_index *index, unsigned mark,
				    uint64_t position, const id_set *ids);
