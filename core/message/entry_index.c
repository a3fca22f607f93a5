#include "message/entry_index.h"

#include <assert.h>
#include <string.h>

enum {
	FANOUT_BITS = 6,
	FANOUT = 1 << FANOUT_BITS,
};

/*
 * A node covers the positions from `first`, 2^shift of them for each slot. A leaf has shift 0, and
 * its slots hold entries. No node is empty, and the root is a leaf or has at least two children, so
 * a short queue has a shallow tree however high its positions are.
 */
struct index_node {
	struct index_node *parent;
	uint64_t first;
	unsigned shift;
	uint64_t lowest_id; /* bounds on the ids below; they only ever widen */
	uint64_t highest_id;
	uint64_t bits[INDEX_BIT_COUNT];
	uint32_t offered[PRIORITY_COUNT]; /* how many entries below have each INDEX_OFFERED */
	void *slots[FANOUT];
};

static bool covers(const struct index_node *node, uint64_t position)
{
	return position >= node->first && (position - node->first) >> node->shift < FANOUT;
}

static unsigned slot_index(const struct index_node *node, uint64_t position)
{
	return (position >> node->shift) % FANOUT;
}

static uint64_t slot_mask(const struct index_node *node, uint64_t position)
{
	return UINT64_C(1) << slot_index(node, position);
}

static struct index_node *node_create(struct index_node *parent, uint64_t position, unsigned shift)
{
	struct index_node *node = NEW(struct index_node);

	node->parent = parent;
	node->shift = shift;
	node->first = ((position >> shift) & ~(uint64_t)(FANOUT - 1)) << shift;
	node->lowest_id = UINT64_MAX;
	return node;
}

static void grow_root(struct entry_index *index)
{
	struct index_node *child = index->root;
	struct index_node *root = node_create(NULL, child->first, child->shift + FANOUT_BITS);

	root->slots[slot_index(root, child->first)] = child;
	root->lowest_id = child->lowest_id;
	root->highest_id = child->highest_id;
	for (unsigned bit = 0; bit < INDEX_BIT_COUNT; bit++)
		root->bits[bit] = child->bits[bit] ? slot_mask(root, child->first) : 0;
	memcpy(root->offered, child->offered, sizeof(root->offered));
	child->parent = index->root = root;
}

static void shrink_root(struct entry_index *index)
{
	for (struct index_node *root = index->root; root && root->shift; root = index->root) {
		uint64_t present = root->bits[INDEX_PRESENT];

		if (present & (present - 1))
			return;
		index->root = root->slots[__builtin_ctzll(present)];
		index->root->parent = NULL;
		free(root);
	}
}

static struct index_node *leaf_at(const struct entry_index *index, uint64_t position)
{
	struct index_node *node = index->root;

	if (node && !covers(node, position))
		return NULL;
	while (node && node->shift)
		node = node->slots[slot_index(node, position)];
	return node;
}

/* Updates the counts of offered entries. Call when an entry of the leaf gains or loses a bit. */
static void count_offered(struct index_node *node, unsigned bit, bool on)
{
	if (bit < INDEX_OFFERED || bit >= INDEX_OFFERED + PRIORITY_COUNT)
		return;
	for (; node; node = node->parent)
		if (on)
			node->offered[bit - INDEX_OFFERED]++;
		else
			node->offered[bit - INDEX_OFFERED]--;
}

/* Clears a bit that the entry has, and then its summaries as far up as they become empty. */
static void clear_bit(struct index_node *node, uint64_t position, unsigned bit)
{
	count_offered(node, bit, false);
	for (; node; node = node->parent) {
		node->bits[bit] &= ~slot_mask(node, position);
		if (node->bits[bit])
			return;
	}
}

void entry_index_free(struct entry_index *index)
{
	for (struct index_node *node = index->root; node;) {
		uint64_t *left = &node->bits[INDEX_PRESENT];

		if (!*left) {
			struct index_node *parent = node->parent;

			free(node);
			node = parent;
			continue;
		}
		void *child = node->slots[__builtin_ctzll(*left)];

		*left &= *left - 1;
		if (node->shift)
			node = child;
		else
			entry_free(child);
	}
	index->root = NULL;
}

void entry_index_insert(struct entry_index *index, struct entry *entry)
{
	uint64_t position = entry->position;

	if (!index->root)
		index->root = node_create(NULL, position, 0);
	while (!covers(index->root, position))
		grow_root(index);

	for (struct index_node *node = index->root;;) {
		void **slot = &node->slots[slot_index(node, position)];

		node->lowest_id = MIN(node->lowest_id, entry->id);
		node->highest_id = MAX(node->highest_id, entry->id);
		node->bits[INDEX_PRESENT] |= slot_mask(node, position);
		if (!node->shift) {
			assert(!*slot);
			*slot = entry;
			return;
		}
		if (!*slot)
			*slot = node_create(node, position, node->shift - FANOUT_BITS);
		node = *slot;
	}
}

void entry_index_remove(struct entry_index *index, const struct entry *entry)
{
	struct index_node *node = leaf_at(index, entry->position);

	assert(node && node->slots[slot_index(node, entry->position)] == entry);

	uint64_t mask = slot_mask(node, entry->position);

	for (unsigned bit = 0; bit < INDEX_BIT_COUNT; bit++)
		if (node->bits[bit] & mask)
			clear_bit(node, entry->position, bit);

	while (node && !node->bits[INDEX_PRESENT]) {
		struct index_node *parent = node->parent;

		free(node);
		node = parent;
	}
	if (node)
		node->slots[slot_index(node, entry->position)] = NULL;
	else
		index->root = NULL;
	shrink_root(index);
}

struct entry *entry_index_at(const struct entry_index *index, uint64_t position)
{
	const struct index_node *leaf = leaf_at(index, position);

	return leaf ? leaf->slots[slot_index(leaf, position)] : NULL;
}

void entry_index_set_bit(struct entry_index *index, const struct entry *entry, unsigned bit,
			 bool on)
{
	struct index_node *node = leaf_at(index, entry->position);

	assert(node && bit != INDEX_PRESENT);
	if (on == (bool)(node->bits[bit] & slot_mask(node, entry->position)))
		return;
	if (!on) {
		clear_bit(node, entry->position, bit);
		return;
	}
	count_offered(node, bit, true);
	for (; node && !(node->bits[bit] & slot_mask(node, entry->position)); node = node->parent)
		node->bits[bit] |= slot_mask(node, entry->position);
}

bool entry_index_has_bit(const struct entry_index *index, const struct entry *entry, unsigned bit)
{
	if (!entry_index_any(index, bit))
		return false;
	const struct index_node *leaf = leaf_at(index, entry->position);

	return leaf && leaf->bits[bit] & slot_mask(leaf, entry->position);
}

bool entry_index_any(const struct entry_index *index, unsigned bit)
{
	return index->root && index->root->bits[bit];
}

uint64_t entry_index_count_offered(const struct entry_index *index, unsigned priority,
				   uint64_t before_position)
{
	uint64_t count = 0;

	for (const struct index_node *node = index->root; node && before_position > node->first;
	     node = node->slots[slot_index(node, before_position)]) {
		if (!covers(node, before_position))
			return count + node->offered[priority];
		uint64_t earlier = node->bits[INDEX_OFFERED + priority] &
				   (slot_mask(node, before_position) - 1);

		if (!node->shift)
			return count + (uint64_t)__builtin_popcountll(earlier);
		for (; earlier; earlier &= earlier - 1) {
			const struct index_node *child = node->slots[__builtin_ctzll(earlier)];

			count += child->offered[priority];
		}
	}
	return count;
}

struct entry *entry_index_next_near(const struct entry_index *index, unsigned bit,
				    uint64_t position, const id_set *ids)
{
	const struct index_node *node = index->root;

	while (node) {
		uint64_t ahead = 0;

		position = MAX(position, node->first);
		if (covers(node, position) &&
		    (!ids || id_set_overlaps(ids, node->lowest_id, node->highest_id)))
			ahead = node->bits[bit] & ~(slot_mask(node, position) - 1);

		if (ahead && !node->shift)
			return node->slots[__builtin_ctzll(ahead)];
		if (ahead) {
			node = node->slots[__builtin_ctzll(ahead)];
		} else {
			position = MAX(position, node->first + ((uint64_t)FANOUT << node->shift));
			node = node->parent;
		}
	}
	return NULL;
}

struct entry *entry_index_next(const struct entry_index *index, unsigned bit, uint64_t position)
{
	return entry_index_next_near(index, bit, position, NULL);
}
