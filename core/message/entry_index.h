/*
 * The entries of one queue, by position. Loop thread.
 *
 * Each entry has a set of index bits. The index is a radix tree whose nodes record, for each child,
 * which bits occur below it. Entries never change position, so one that returns, comes due or
 * changes priority only flips bits, and finding the next entry with a given bit takes a few steps
 * at any depth. The nodes also record the earliest deadline below them.
 *
 * A leaf that has not been used lately is packed (see entry_pack.h), and is expanded when one of
 * its entries is asked for. So a pointer to an entry in an index is valid only until the next
 * entry_pool_trim(), which ends each turn of the loop. Keep the entry's position instead.
 */
#pragma once

#include "base/buffer.h"
#include "base/id_set.h"
#include "base/list.h"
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

/* What an allocation takes from the heap: malloc adds a word, and rounds up to 16 bytes. */
#define ALLOCATED_BYTES(bytes) (((bytes) + sizeof(size_t) + 15) / 16 * 16)

enum {
	EXPANDED_ENTRY_BYTES = ALLOCATED_BYTES(sizeof(struct entry)),
	/* The most that an ordinary entry takes once it is packed, with its share of the index. */
	PACKED_ENTRY_BYTES = 16,
};

/* The memory of a broker's indexes, and how much of it may stay expanded. */
struct entry_pool {
	/* Change these two only while every index is empty. */
	size_t leaves_per_index; /* that stay expanded in any case: a queue's head and tail */
	size_t shared_leaves;    /* that may stay expanded beyond those, in all indexes together */

	size_t surplus_leaves;    /* that are expanded beyond `leaves_per_index` */
	struct list with_surplus; /* the indexes that have those, which give them up in turn */
	size_t untrimmed_entries; /* that were inserted or expanded since the last trim */
	bool is_behind;           /* the last trim has left leaves for the next */
	struct buffer scratch;
	uint64_t bytes;      /* of all entries and nodes */
	uint64_t expansions; /* how often a packed leaf was expanded */
};

struct entry_index {
	struct subtree *root;
	struct entry_pool *pool;
	struct link link;     /* in the pool's `with_surplus` */
	struct list expanded; /* the leaves that a trim may pack, least recently used first */
	size_t expanded_count;
};

struct entry_deadline {
	int64_t at_ms; /* NEVER_MS if there is none, and then the position is 0 */
	uint64_t position;
};

void entry_pool_init(struct entry_pool *pool);
void entry_pool_free(struct entry_pool *pool);

/*
 * Packs leaves that exceed the pool's allowance. Nobody may hold a pointer to an entry. A call
 * always outpaces the work since the last one, but when many queues fill a leaf at once, it takes
 * several.
 */
void entry_pool_trim(struct entry_pool *pool);

void entry_index_init(struct entry_index *index, struct entry_pool *pool);

/* Frees the entries too, and leaves the index empty. */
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

/*
 * The next entry after `entry` that has the bit, for a walk over a whole queue within one turn.
 * Packs the leaves that it passes, so the caller must keep no earlier pointer into this index.
 */
struct entry *entry_index_step(struct entry_index *index, unsigned bit, const struct entry *entry);

/* Call after a change to what entry_deadline_ms() depends on, and for a new entry. */
void entry_index_update_deadline(struct entry_index *index, const struct entry *entry);

/* The earliest deadline. Of entries with the same one, it names the first. */
struct entry_deadline entry_index_earliest(const struct entry_index *index);
