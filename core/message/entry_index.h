/*
 * The entries of one queue, by position. Loop thread. The zero index is empty.
 *
 * Each entry has a set of index bits. The index is a radix tree whose nodes record, for each child,
 * which bits occur below it. Entries never change position, so one that returns, comes due or
 * changes priority only flips bits, and finding the next entry with a given bit takes a few steps
 * at any depth.
 */
#pragma once

#include "base/id_set.h"
#include "message/entry.h"
#include "message/message.h"

enum {
	INDEX_PRESENT, /* set for every entry */
	INDEX_MATCHED, /* the running job has yet to process it */
	INDEX_CHOSEN,  /* the running job will change it */
	/* Each of the rest is a range: add the entry's priority. The first is always set. */
	INDEX_PRIORITY,
	INDEX_OFFERED = INDEX_PRIORITY + PRIORITY_COUNT,   /* may be dispatched */
	INDEX_DEFERRED = INDEX_OFFERED + PRIORITY_COUNT,   /* waiting, but not offered */
	INDEX_EVICTABLE = INDEX_DEFERRED + PRIORITY_COUNT, /* waiting, no dead letter */
	INDEX_BIT_COUNT = INDEX_EVICTABLE + PRIORITY_COUNT,
};

struct entry_index {
	struct index_node *root;
};

/* Frees the entries too. */
void entry_index_free(struct entry_index *index);

/* Takes ownership of the entry, whose position must be free. Sets only INDEX_PRESENT. */
void entry_index_insert(struct entry_index *index, struct entry *entry);
void entry_index_remove(struct entry_index *index, const struct entry *entry);

struct entry *entry_index_at(const struct entry_index *index, uint64_t position);

void entry_index_set_bit(struct entry_index *index, const struct entry *entry, unsigned bit,
			 bool on);
bool entry_index_has_bit(const struct entry_index *index, const struct entry *entry, unsigned bit);
/* Whether any entry has the bit. */
bool entry_index_any(const struct entry_index *index, unsigned bit);

/* Counts the offered entries of that priority before the position. */
uint64_t entry_index_count_offered(const struct entry_index *index, unsigned priority,
				   uint64_t before_position);

/* The first entry at or after the position that has the bit, or NULL. */
struct entry *entry_index_next(const struct entry_index *index, unsigned bit, uint64_t position);

/*
 * As entry_index_next(), but skips subtrees that cannot hold any of `ids`, which may be NULL. The
 * caller must still check the id of the entry.
 */
struct entry *entry_index_next_near(const struct entry_index *index, unsigned bit,
				    uint64_t position, const id_set *ids);
