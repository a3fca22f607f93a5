/*
 * An index from dot-separated keys to ids, which is searched with wildcards. One thread at a time.
 * The zero tree is empty, and a tree whose ids have all been removed holds no memory.
 *
 * It is a radix tree of name parts: a node exists only where a key ends or where keys diverge, so
 * there are at most two nodes for each key. A search visits no node twice, however many wildcards
 * it meets, and only visits those whose parent matches.
 */
#pragma once

#include "base/id_set.h"
#include "base/slice.h"

struct name_tree {
	struct name_node *root;
};

void name_tree_free(struct name_tree *tree);

static inline bool name_tree_is_empty(const struct name_tree *tree)
{
	return !tree->root;
}

/* The key is copied. It can have several ids, but an id must be under only one key. */
void name_tree_add(struct name_tree *tree, struct slice key, uint64_t id);

/* The id must be under that key. */
void name_tree_remove(struct name_tree *tree, struct slice key, uint64_t id);

/* The ids under exactly that key, which may be none. They are valid until the tree changes. */
const id_set *name_tree_get(const struct name_tree *tree, struct slice key);

/*
 * Each replaces `found` with the ids whose keys match, by the rule of name_matches(), and returns
 * the number of nodes that it visited. The first takes the keys as patterns, the second as names.
 */
size_t name_tree_match_name(const struct name_tree *patterns, struct slice name, id_set *found);
size_t name_tree_match_pattern(const struct name_tree *names, struct slice pattern, id_set *found);
