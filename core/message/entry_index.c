#include "message/entry_index.h"

#include <assert.h>

#include "message/index_node.h"

/*
 * No node is empty, and the root is a leaf or has at least two children, so a short queue has a
 * shallow tree however high its positions are.
 */

static const struct entry_deadline no_deadline = {.at_ms = NEVER_MS};

static bool covers(const struct subtree *tree, uint64_t position)
{
	return position >= tree->first && (position - tree->first) >> tree->shift < FANOUT;
}

static uint64_t slot_mask(const struct subtree *tree, uint64_t position)
{
	return UINT64_C(1) << slot_index(tree, position);
}

static struct subtree *child_in(const struct subtree *inner, unsigned slot)
{
	return ((const struct index_node *)inner)->children[slot];
}

static void grow_root(struct entry_index *index)
{
	struct subtree *child = index->root;
	struct index_node *root =
		index_node_create(index, child->first, child->shift + FANOUT_BITS);

	root->children[slot_index(&root->tree, child->first)] = child;
	root->tree.lowest_id = child->lowest_id;
	root->tree.highest_id = child->highest_id;
	root->tree.earliest = child->earliest;
	for (unsigned bit = 0; bit < INDEX_BIT_COUNT; bit++)
		root->bits[bit] =
			subtree_bits(child, bit) ? slot_mask(&root->tree, child->first) : 0;
	for (unsigned priority = 0; priority < PRIORITY_COUNT; priority++)
		root->tree.offered[priority] = child->offered[priority];
	child->parent = root;
	index->root = &root->tree;
}

static void shrink_root(struct entry_index *index)
{
	while (index->root && index->root->shift) {
		struct index_node *root = index_node_open(index->root);
		uint64_t present = root->bits[INDEX_PRESENT];

		if (present & (present - 1))
			return;
		index->root = root->children[__builtin_ctzll(present)];
		index->root->parent = NULL;
		index_node_free(root);
	}
}

/* The leaf that covers the position, packed or not, or NULL. */
static struct subtree *leaf_at(const struct entry_index *index, uint64_t position)
{
	struct subtree *tree = index->root;

	if (tree && !covers(tree, position))
		return NULL;
	while (tree && tree->shift)
		tree = child_in(tree, slot_index(tree, position));
	return tree;
}

/* The leaf of an entry in the index. That leaf is expanded, or the pointer would be stale. */
static struct index_node *leaf_of(const struct entry_index *index, const struct entry *entry)
{
	struct subtree *tree = leaf_at(index, entry->position);

	assert(tree && !tree->packed);
	struct index_node *leaf = CONTAINER_OF(tree, struct index_node, tree);

	assert(leaf->entries[slot_index(tree, entry->position)] == entry);
	return leaf;
}

/* Updates the counts of offered entries. Call when an entry of the leaf gains or loses a bit. */
static void count_offered(struct index_node *node, unsigned bit, bool on)
{
	if (bit < INDEX_OFFERED || bit >= INDEX_OFFERED + PRIORITY_COUNT)
		return;
	for (; node; node = node->tree.parent)
		if (on)
			node->tree.offered[bit - INDEX_OFFERED]++;
		else
			node->tree.offered[bit - INDEX_OFFERED]--;
}

/* Clears a bit that the entry has, and then its summaries as far up as they become empty. */
static void clear_bit(struct index_node *node, uint64_t position, unsigned bit)
{
	count_offered(node, bit, false);
	for (; node; node = node->tree.parent) {
		node->bits[bit] &= ~slot_mask(&node->tree, position);
		if (node->bits[bit])
			return;
	}
}

static struct entry_deadline deadline_of(const struct entry *entry)
{
	return (struct entry_deadline){.at_ms = entry_deadline_ms(entry),
				       .position = entry->position};
}

static bool is_earlier(struct entry_deadline a, struct entry_deadline b)
{
	return a.at_ms < b.at_ms || (a.at_ms == b.at_ms && a.position < b.position);
}

/* Searches the node's slots. The first with a deadline at `floor_ms` ends the search. */
static struct entry_deadline find_earliest(const struct index_node *node, int64_t floor_ms)
{
	struct entry_deadline earliest = no_deadline;

	for (uint64_t left = node->bits[INDEX_PRESENT]; left && earliest.at_ms != floor_ms;
	     left &= left - 1) {
		int slot = __builtin_ctzll(left);
		struct entry_deadline deadline = node->tree.shift
							 ? node->children[slot]->earliest
							 : deadline_of(node->entries[slot]);

		if (deadline.at_ms < earliest.at_ms)
			earliest = deadline;
	}
	return earliest;
}

/* Brings the summaries from a leaf upwards in line with one entry's new deadline. */
static void note_deadline(struct index_node *node, struct entry_deadline deadline)
{
	for (; node; node = node->tree.parent) {
		struct entry_deadline *earliest = &node->tree.earliest;

		if (is_earlier(deadline, *earliest))
			*earliest = deadline;
		else if (earliest->position == deadline.position &&
			 earliest->at_ms != deadline.at_ms)
			*earliest = find_earliest(node, earliest->at_ms);
		else
			return;
	}
}

void entry_index_init(struct entry_index *index, struct entry_pool *pool)
{
	*index = (struct entry_index){.pool = pool};
	list_init(&index->expanded);
}

void entry_index_free(struct entry_index *index)
{
	for (struct index_node *node = index->root ? index_node_open(index->root) : NULL; node;) {
		uint64_t *left = &node->bits[INDEX_PRESENT];

		if (!*left) {
			struct index_node *parent = node->tree.parent;

			index_node_free(node);
			node = parent;
			continue;
		}
		int slot = __builtin_ctzll(*left);

		*left &= *left - 1;
		if (node->tree.shift) {
			node = index_node_open(node->children[slot]);
		} else {
			entry_free(node->entries[slot]);
			index->pool->bytes -= EXPANDED_ENTRY_BYTES;
		}
	}
	index->root = NULL;
}

void entry_index_insert(struct entry_index *index, struct entry *entry)
{
	uint64_t position = entry->position;

	if (!index->root)
		index->root = &index_node_create(index, position, 0)->tree;
	while (!covers(index->root, position))
		grow_root(index);
	index->pool->bytes += EXPANDED_ENTRY_BYTES;
	index->pool->untrimmed_entries++;

	for (struct index_node *node = index_node_open(index->root);;) {
		struct subtree *tree = &node->tree;
		unsigned slot = slot_index(tree, position);

		tree->lowest_id = MIN(tree->lowest_id, entry->id);
		tree->highest_id = MAX(tree->highest_id, entry->id);
		node->bits[INDEX_PRESENT] |= slot_mask(tree, position);
		if (!tree->shift) {
			assert(!node->entries[slot]);
			node->entries[slot] = entry;
			return;
		}
		if (!node->children[slot]) {
			node->children[slot] =
				&index_node_create(index, position, tree->shift - FANOUT_BITS)
					 ->tree;
			node->children[slot]->parent = node;
		}
		node = index_node_open(node->children[slot]);
	}
}

void entry_index_remove(struct entry_index *index, const struct entry *entry)
{
	struct index_node *node = leaf_of(index, entry);
	uint64_t position = entry->position;
	uint64_t mask = slot_mask(&node->tree, position);

	for (unsigned bit = 0; bit < INDEX_BIT_COUNT; bit++)
		if (node->bits[bit] & mask)
			clear_bit(node, position, bit);
	note_deadline(node, (struct entry_deadline){.at_ms = NEVER_MS, .position = position});
	index->pool->bytes -= EXPANDED_ENTRY_BYTES;

	while (node && !node->bits[INDEX_PRESENT]) {
		struct index_node *parent = node->tree.parent;

		index_node_free(node);
		node = parent;
	}
	if (!node)
		index->root = NULL;
	else if (node->tree.shift)
		node->children[slot_index(&node->tree, position)] = NULL;
	else
		node->entries[slot_index(&node->tree, position)] = NULL;
	shrink_root(index);
}

struct entry *entry_index_at(const struct entry_index *index, uint64_t position)
{
	struct subtree *leaf = leaf_at(index, position);

	if (!leaf || !(subtree_bits(leaf, INDEX_PRESENT) & slot_mask(leaf, position)))
		return NULL;
	return index_node_open(leaf)->entries[position % FANOUT];
}

void entry_index_set_bit(struct entry_index *index, const struct entry *entry, unsigned bit,
			 bool on)
{
	struct index_node *node = leaf_of(index, entry);
	uint64_t position = entry->position;

	assert(bit != INDEX_PRESENT);
	if (on == (bool)(node->bits[bit] & slot_mask(&node->tree, position)))
		return;
	if (!on) {
		clear_bit(node, position, bit);
		return;
	}
	count_offered(node, bit, true);
	for (; node && !(node->bits[bit] & slot_mask(&node->tree, position));
	     node = node->tree.parent)
		node->bits[bit] |= slot_mask(&node->tree, position);
}

bool entry_index_has_bit(const struct entry_index *index, const struct entry *entry, unsigned bit)
{
	if (!entry_index_any(index, bit))
		return false;
	const struct subtree *leaf = leaf_at(index, entry->position);

	return leaf && subtree_bits(leaf, bit) & slot_mask(leaf, entry->position);
}

bool entry_index_any(const struct entry_index *index, unsigned bit)
{
	return index->root && subtree_bits(index->root, bit);
}

uint64_t entry_index_count_offered(const struct entry_index *index, unsigned priority,
				   uint64_t before_position)
{
	uint64_t count = 0;

	for (const struct subtree *tree = index->root; tree && before_position > tree->first;
	     tree = child_in(tree, slot_index(tree, before_position))) {
		if (!covers(tree, before_position))
			return count + tree->offered[priority];
		uint64_t earlier = subtree_bits(tree, INDEX_OFFERED + priority) &
				   (slot_mask(tree, before_position) - 1);

		if (!tree->shift)
			return count + (uint64_t)__builtin_popcountll(earlier);
		for (; earlier; earlier &= earlier - 1)
			count += child_in(tree, (unsigned)__builtin_ctzll(earlier))
					 ->offered[priority];
	}
	return count;
}

struct entry *entry_index_next_near(const struct entry_index *index, unsigned bit,
				    uint64_t position, const id_set *ids)
{
	struct subtree *tree = index->root;

	while (tree) {
		uint64_t ahead = 0;

		position = MAX(position, tree->first);
		if (covers(tree, position) &&
		    (!ids || id_set_overlaps(ids, tree->lowest_id, tree->highest_id)))
			ahead = subtree_bits(tree, bit) & ~(slot_mask(tree, position) - 1);

		if (ahead && !tree->shift)
			return index_node_open(tree)->entries[__builtin_ctzll(ahead)];
		if (ahead) {
			tree = child_in(tree, (unsigned)__builtin_ctzll(ahead));
		} else {
			position = MAX(position, tree->first + ((uint64_t)FANOUT << tree->shift));
			tree = tree->parent ? &tree->parent->tree : NULL;
		}
	}
	return NULL;
}

struct entry *entry_index_next(const struct entry_index *index, unsigned bit, uint64_t position)
{
	return entry_index_next_near(index, bit, position, NULL);
}

struct entry *entry_index_step(struct entry_index *index, unsigned bit, const struct entry *entry)
{
	struct entry *next = entry_index_next(index, bit, entry->position + 1);

	if (next && next->position / FANOUT != entry->position / FANOUT)
		index_node_close(leaf_of(index, entry));
	return next;
}

void entry_index_update_deadline(struct entry_index *index, const struct entry *entry)
{
	struct entry_deadline deadline = deadline_of(entry);

	if (deadline.at_ms != NEVER_MS || index->root->earliest.at_ms != NEVER_MS)
		note_deadline(leaf_of(index, entry), deadline);
}

struct entry_deadline entry_index_earliest(const struct entry_index *index)
{
	return index->root ? index->root->earliest : no_deadline;
}
