#include "message/index_node.h"

#include <assert.h>
#include <string.h>

#include "message/entry_pack.h"

enum {
	/* The defaults of a pool. A full leaf takes about 6 KiB while it is expanded. */
	LEAVES_PER_INDEX = 2,
	SHARED_LEAVES = 64,

	/* A trim packs this many entries, besides as many as were expanded since the last. */
	TRIM_ENTRIES = 4096,

	/* See has_scattered_deadlines(). */
	MAX_DEADLINE_SERIES = 6,
	DEADLINE_JITTER_MS = 100,
};

struct packed_leaf {
	struct subtree tree;
	uint64_t used_bits; /* the index bits that any of its entries has */
	size_t pack_bytes;
	uint64_t words[]; /* one for each of `used_bits`, followed by the pack of the entries */
};

_Static_assert(INDEX_BIT_COUNT <= 64, "`used_bits` needs a bit for each index bit");

static size_t count_ones(uint64_t word)
{
	return (size_t)__builtin_popcountll(word);
}

static size_t packed_bytes(uint64_t used_bits, size_t pack_bytes)
{
	return sizeof(struct packed_leaf) + count_ones(used_bits) * sizeof(uint64_t) + pack_bytes;
}

static void add_expanded(struct entry_index *index, struct index_node *leaf)
{
	struct entry_pool *pool = index->pool;

	list_append(&index->expanded, &leaf->link);
	if (++index->expanded_count <= pool->leaves_per_index)
		return;
	pool->surplus_leaves++;
	list_move_last(&pool->with_surplus, &index->link);
}

static void remove_expanded(struct entry_index *index, struct index_node *leaf)
{
	struct entry_pool *pool = index->pool;

	link_remove(&leaf->link);
	if (index->expanded_count-- > pool->leaves_per_index)
		pool->surplus_leaves--;
	if (index->expanded_count <= pool->leaves_per_index)
		link_remove(&index->link);
}

struct index_node *index_node_create(struct entry_index *index, uint64_t position, unsigned shift)
{
	struct index_node *node = NEW(struct index_node);

	node->tree.index = index;
	node->tree.shift = (uint8_t)shift;
	node->tree.first = ((position >> shift) & ~(uint64_t)(FANOUT - 1)) << shift;
	node->tree.lowest_id = UINT64_MAX;
	node->tree.earliest.at_ms = NEVER_MS;
	index->pool->bytes += ALLOCATED_BYTES(sizeof(*node));
	if (!shift)
		add_expanded(index, node);
	return node;
}

void index_node_free(struct index_node *node)
{
	if (link_listed(&node->link))
		remove_expanded(node->tree.index, node);
	node->tree.index->pool->bytes -= ALLOCATED_BYTES(sizeof(*node));
	free(node);
}

/* Puts a leaf's new form in the place of its old one. */
static void relink(struct subtree *leaf)
{
	if (leaf->parent)
		leaf->parent->children[slot_index(&leaf->parent->tree, leaf->first)] = leaf;
	else
		leaf->index->root = leaf;
}

static void pack(struct index_node *leaf)
{
	struct entry_pool *pool = leaf->tree.index->pool;
	uint64_t used_bits = 0;

	for (unsigned bit = 0; bit < INDEX_BIT_COUNT; bit++)
		used_bits |= (uint64_t)(leaf->bits[bit] != 0) << bit;
	pool->scratch.length = 0;
	entries_pack(leaf->entries, leaf->bits[INDEX_PRESENT], &pool->scratch);

	size_t bytes = packed_bytes(used_bits, pool->scratch.length);
	struct packed_leaf *packed = memory_allocate(bytes);
	uint64_t *word = packed->words;

	packed->tree = leaf->tree;
	packed->tree.packed = true;
	packed->used_bits = used_bits;
	packed->pack_bytes = pool->scratch.length;
	for (; used_bits; used_bits &= used_bits - 1)
		*word++ = leaf->bits[__builtin_ctzll(used_bits)];
	memcpy(word, pool->scratch.data, pool->scratch.length);

	pool->bytes += ALLOCATED_BYTES(bytes);
	pool->bytes -= count_ones(leaf->bits[INDEX_PRESENT]) * EXPANDED_ENTRY_BYTES;
	relink(&packed->tree);
	index_node_free(leaf);
}

/*
 * Whether the leaf's deadlines form more than a few rising series. Messages with the same time to
 * live or delay form one series, which is served with one expansion of the leaf. Deadlines in no
 * order would cost an expansion each.
 */
static bool has_scattered_deadlines(const struct index_node *leaf)
{
	int64_t last_ms[MAX_DEADLINE_SERIES];
	size_t count = 0;

	if (leaf->tree.earliest.at_ms == NEVER_MS)
		return false;
	for (uint64_t left = leaf->bits[INDEX_PRESENT]; left; left &= left - 1) {
		int64_t at_ms = entry_deadline_ms(leaf->entries[__builtin_ctzll(left)]);
		size_t series = 0;

		if (at_ms == NEVER_MS)
			continue;
		while (series < count &&
		       at_ms / DEADLINE_JITTER_MS < last_ms[series] / DEADLINE_JITTER_MS)
			series++;
		if (series == MAX_DEADLINE_SERIES)
			return true;
		last_ms[series] = at_ms;
		count = MAX(count, series + 1);
	}
	return false;
}

void index_node_close(struct index_node *leaf)
{
	if (!has_scattered_deadlines(leaf))
		pack(leaf);
	else if (link_listed(&leaf->link))
		remove_expanded(leaf->tree.index, leaf);
}

static struct index_node *expand(struct packed_leaf *packed)
{
	struct entry_pool *pool = packed->tree.index->pool;
	struct index_node *leaf = index_node_create(packed->tree.index, packed->tree.first, 0);
	const uint64_t *word = packed->words;

	leaf->tree = packed->tree;
	leaf->tree.packed = false;
	for (uint64_t left = packed->used_bits; left; left &= left - 1)
		leaf->bits[__builtin_ctzll(left)] = *word++;
	entries_unpack((struct slice){(const char *)word, packed->pack_bytes},
		       leaf->bits[INDEX_PRESENT], leaf->tree.first, leaf->entries);

	pool->bytes += count_ones(leaf->bits[INDEX_PRESENT]) * EXPANDED_ENTRY_BYTES;
	pool->bytes -= ALLOCATED_BYTES(packed_bytes(packed->used_bits, packed->pack_bytes));
	pool->expansions++;
	pool->untrimmed_entries += count_ones(leaf->bits[INDEX_PRESENT]);
	relink(&leaf->tree);
	free(packed);
	return leaf;
}

struct index_node *index_node_open(struct subtree *tree)
{
	if (tree->packed)
		return expand(CONTAINER_OF(tree, struct packed_leaf, tree));
	struct index_node *node = CONTAINER_OF(tree, struct index_node, tree);

	if (tree->shift)
		return node;
	if (!link_listed(&node->link))
		add_expanded(tree->index, node);
	else if (tree->index->expanded_count > 1)
		list_move_last(&tree->index->expanded, &node->link);
	return node;
}

uint64_t subtree_bits(const struct subtree *tree, unsigned bit)
{
	if (!tree->packed)
		return ((const struct index_node *)tree)->bits[bit];
	const struct packed_leaf *packed = (const struct packed_leaf *)tree;
	uint64_t mask = UINT64_C(1) << bit;

	return packed->used_bits & mask ? packed->words[count_ones(packed->used_bits & (mask - 1))]
					: 0;
}

void entry_pool_init(struct entry_pool *pool)
{
	*pool = (struct entry_pool){.leaves_per_index = LEAVES_PER_INDEX,
				    .shared_leaves = SHARED_LEAVES};
	list_init(&pool->with_surplus);
}

void entry_pool_free(struct entry_pool *pool)
{
	assert(!pool->bytes);
	buffer_free(&pool->scratch);
}

void entry_pool_trim(struct entry_pool *pool)
{
	size_t most_entries = TRIM_ENTRIES + pool->untrimmed_entries;

	pool->untrimmed_entries = 0;
	for (size_t entries = 0;
	     entries < most_entries && pool->surplus_leaves > pool->shared_leaves;) {
		struct entry_index *index =
			list_first(&pool->with_surplus, struct entry_index, link);
		struct index_node *leaf = list_first(&index->expanded, struct index_node, link);

		entries += count_ones(leaf->bits[INDEX_PRESENT]);
		list_move_last(&pool->with_surplus, &index->link);
		index_node_close(leaf);
	}
	pool->is_behind = pool->surplus_leaves > pool->shared_leaves;
}
