#include "message/name_tree.h"

#include "base/list.h"
#include "base/name_map.h"

/* A node's label is the parts by which its key is longer than its parent's. The root has none. */
struct name_node {
	struct named named; /* the first part of the label */
	struct name_node *parent;
	struct link among_siblings;
	struct list children;
	struct name_map children_by_part;
	id_set ids;
	size_t key_length;
	char key[];
};

struct name_search {
	id_set *found;
	size_t visited;
};

static struct slice first_part(struct slice parts)
{
	struct slice part = {0};

	slice_next_part(&parts, '.', &part);
	return part;
}

static struct slice label_of(const struct name_node *node)
{
	const char *start = node->named.name.data;

	if (!node->parent)
		return (struct slice){0};
	return (struct slice){start, (size_t)(node->key + node->key_length - start)};
}

static struct name_node *child_of(const struct name_node *node, struct slice part)
{
	return name_map_find(&node->children_by_part, part, struct name_node);
}

static struct name_node *node_create(struct slice key)
{
	struct name_node *node = memory_zeroed(1, sizeof(*node) + key.length);

	list_init(&node->children);
	node->key_length = key.length;
	slice_copy(node->key, key);
	return node;
}

static void attach(struct name_node *node, struct name_node *parent)
{
	size_t start = parent->parent ? parent->key_length + 1 : 0;

	node->parent = parent;
	node->named.name = first_part((struct slice){node->key + start, node->key_length - start});
	name_map_put(&parent->children_by_part, &node->named);
	list_append(&parent->children, &node->among_siblings);
}

static void detach(struct name_node *node)
{
	name_map_remove(&node->parent->children_by_part, &node->named);
	link_remove(&node->among_siblings);
}

// NOLINTNEXTLINE(misc-no-recursion): the depth is at most the number of parts in a key
static void free_subtree(struct name_node *node)
{
	list_each(child, &node->children, struct name_node, among_siblings) {
		detach(child);
		free_subtree(child);
	}
	array_free(&node->ids);
	free(node);
}

void name_tree_free(struct name_tree *tree)
{
	if (tree->root)
		free_subtree(tree->root);
	tree->root = NULL;
}

/* Takes the leading parts that `key` shares with the label off it. Returns the label's rest. */
static struct slice follow_label(const struct name_node *node, struct slice *key)
{
	struct slice label = label_of(node);
	struct slice part;

	while (label.data && key->data && slice_equal(first_part(label), first_part(*key))) {
		slice_next_part(&label, '.', &part);
		slice_next_part(key, '.', &part);
	}
	return label;
}

/* Gives the node a new parent, which takes all of its label before `rest`. Returns that parent. */
static struct name_node *split(struct name_node *node, struct slice rest)
{
	struct name_node *upper =
		node_create((struct slice){node->key, (size_t)(rest.data - node->key) - 1});

	detach(node);
	attach(upper, node->parent);
	attach(node, upper);
	return upper;
}

void name_tree_add(struct name_tree *tree, struct slice key, uint64_t id)
{
	if (!tree->root)
		tree->root = node_create((struct slice){0});

	struct name_node *node = tree->root;

	for (struct slice rest = key; rest.data;) {
		struct name_node *child = child_of(node, first_part(rest));

		if (!child) {
			child = node_create(key);
			attach(child, node);
		}
		struct slice unshared = follow_label(child, &rest);

		node = unshared.data ? split(child, unshared) : child;
	}
	id_set_add(&node->ids, id);
}

static struct name_node *find(const struct name_tree *tree, struct slice key)
{
	struct name_node *node = tree->root;

	while (node && key.data) {
		node = child_of(node, first_part(key));
		if (node && follow_label(node, &key).data)
			return NULL;
	}
	return node;
}

const id_set *name_tree_get(const struct name_tree *tree, struct slice key)
{
	static const id_set none;
	const struct name_node *node = find(tree, key);

	return node ? &node->ids : &none;
}

/* Frees a node that has no ids and at most one child, which takes its place. Returns its parent. */
static struct name_node *splice_out(struct name_node *node)
{
	struct name_node *parent = node->parent;
	struct name_node *child = list_first(&node->children, struct name_node, among_siblings);

	detach(node);
	if (child) {
		detach(child);
		attach(child, parent);
	}
	array_free(&node->ids);
	free(node);
	return parent;
}

void name_tree_remove(struct name_tree *tree, struct slice key, uint64_t id)
{
	struct name_node *node = find(tree, key);

	assert(node && id_set_has(&node->ids, id));
	id_set_remove(&node->ids, id);
	while (node->parent && !node->ids.count && node->children_by_part.count <= 1)
		node = splice_out(node);
	if (!node->parent && !node->ids.count && !node->children_by_part.count) {
		free_subtree(node);
		tree->root = NULL;
	}
}

static void collect(struct name_search *search, const struct name_node *node)
{
	array_each(id, &node->ids)
		array_push(search->found, *id);
}

// NOLINTNEXTLINE(misc-no-recursion): the depth is at most the number of parts in a key
static void collect_subtree(struct name_search *search, const struct name_node *node)
{
	collect(search, node);
	list_each(child, &node->children, struct name_node, among_siblings) {
		search->visited++;
		collect_subtree(search, child);
	}
}

static bool part_matches(struct slice wanted, struct slice part)
{
	return slice_is(wanted, "*") || slice_equal(wanted, part);
}

/* `name` is the parts that the node's ancestors have not matched. */
// NOLINTNEXTLINE(misc-no-recursion): the depth is at most the number of parts in a key
static void visit_patterns(struct name_search *search, const struct name_node *node,
			   struct slice name)
{
	if (!node)
		return;
	search->visited++;
	for (struct slice label = label_of(node), wanted, part;
	     slice_next_part(&label, '.', &wanted);) {
		if (slice_is(wanted, ">")) {
			collect_subtree(search, node);
			return;
		}
		if (!slice_next_part(&name, '.', &part) || !part_matches(wanted, part))
			return;
	}
	visit_patterns(search, child_of(node, SLICE(">")), name);
	if (!name.data) {
		collect(search, node);
		return;
	}
	struct slice next = first_part(name);

	visit_patterns(search, child_of(node, SLICE("*")), name);
	if (!slice_is(next, "*") && !slice_is(next, ">"))
		visit_patterns(search, child_of(node, next), name);
}

/* `pattern` is the parts that the node's ancestors have not matched. */
// NOLINTNEXTLINE(misc-no-recursion): the depth is at most the number of parts in a key
static void visit_names(struct name_search *search, const struct name_node *node,
			struct slice pattern)
{
	if (!node)
		return;
	search->visited++;
	for (struct slice label = label_of(node), wanted, part;
	     !slice_is(first_part(pattern), ">") && slice_next_part(&label, '.', &part);)
		if (!slice_next_part(&pattern, '.', &wanted) || !part_matches(wanted, part))
			return;

	struct slice next = first_part(pattern);

	if (!pattern.data)
		collect(search, node);
	else if (slice_is(next, ">"))
		collect_subtree(search, node);
	else if (!slice_is(next, "*"))
		visit_names(search, child_of(node, next), pattern);
	else
		list_each(child, &node->children, struct name_node, among_siblings)
			visit_names(search, child, pattern);
}

size_t name_tree_match_name(const struct name_tree *patterns, struct slice name, id_set *found)
{
	struct name_search search = {.found = found};

	found->count = 0;
	visit_patterns(&search, patterns->root, name);
	id_set_sort(found);
	return search.visited;
}

size_t name_tree_match_pattern(const struct name_tree *names, struct slice pattern, id_set *found)
{
	struct name_search search = {.found = found};

	found->count = 0;
	visit_names(&search, names->root, pattern);
	id_set_sort(found);
	return search.visited;
}
