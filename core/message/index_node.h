/*
 * The nodes of an entry index, and the packing of its leaves. Loop thread.
 * Only entry_index.c uses this.
 */
#pragma once

#include "message/entry_index.h"

enum {
	FANOUT_BITS = 6,
	FANOUT = 1 << FANOUT_BITS,
};

/*
 * What a node and a packed leaf both begin with. It covers the positions from `first`, 2^shift of
 * them for each slot. A leaf has shift 0.
 */
struct subtree {
	struct entry_index *index;
	struct index_node *parent;
	uint64_t first;
	uint64_t lowest_id; /* bounds on the ids below; they only ever widen */
	uint64_t highest_id;
	struct entry_deadline earliest;
	uint32_t offered[PRIORITY_COUNT]; /* how many entries below have each INDEX_OFFERED */
	uint8_t shift;
	bool packed;
};

/* An inner node, or a leaf that is expanded. */
struct index_node {
	struct subtree tree;
	struct link link; /* of a leaf, in its index's `expanded` */
	uint64_t bits[INDEX_BIT_COUNT];
	union {
		struct subtree *children[FANOUT];
		struct entry *entries[FANOUT];
	};
};

static inline unsigned slot_index(const struct subtree *tree, uint64_t position)
{
	return (position >> tree->shift) % FANOUT;
}

/* Creates an empty node that covers the position. The caller links it into the tree. */
NEVER_NULL struct index_node *index_node_create(struct entry_index *index, uint64_t position,
						unsigned shift);

/* Frees the node alone, and nothing that is in its slots. */
void index_node_free(struct index_node *node);

/* The subtree as a node. A leaf is expanded if need be, and counts as used. */
NEVER_NULL struct index_node *index_node_open(struct subtree *tree);

/*
 * Packs an expanded leaf, which frees it and its entries. A leaf whose deadlines are in no order
 * stays as it is, and leaves its index's `expanded` until it is next used.
 */
void index_node_close(struct index_node *leaf);

/* The slots in or below which the bit occurs. Expands nothing. */
uint64_t subtree_bits(const struct subtree *tree, unsigned bit);
