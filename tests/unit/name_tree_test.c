/* The tree of name parts: its answers against name_matches(), and the work of its searches. */
#include "message/name_tree.h"

#include <stdio.h>

#include "message/name.h"
#include "support/unit.h"

enum {
	KEYS = 48,
	KEY_BYTES = 64,
};

/* The key of each id, or an empty slice with no data if the id is not in the tree. */
struct key_model {
	char bytes[KEYS][KEY_BYTES];
	struct slice keys[KEYS];
};

/* Few different parts, so that keys often share a prefix. Wildcards stand anywhere. */
static struct slice random_name(uint64_t *seed, char *bytes)
{
	static const char *const parts[] = {"a", "a", "a", "b", "ab", "", "*", "*", ">", "a*"};
	char *end = bytes;

	for (uint64_t left = 1 + dice_roll(seed, 5); left--;) {
		end = slice_copy(end, slice_of(parts[dice_roll(seed, COUNT_OF(parts))]));
		if (left)
			*end++ = '.';
	}
	return (struct slice){bytes, (size_t)(end - bytes)};
}

static bool is_matched_by(struct slice name, struct slice pattern)
{
	return name_matches(pattern, name);
}

static void assert_found(const id_set *found, const struct key_model *model, struct slice query,
			 bool (*wanted)(struct slice key, struct slice query))
{
	size_t count = 0;

	for (size_t id = 0; id < KEYS; id++) {
		if (!model->keys[id].data || !wanted(model->keys[id], query))
			continue;
		assert_true(count < found->count);
		assert_int_equal(found->items[count++], id);
	}
	assert_int_equal(found->count, count);
}

TEST(name_tree_agrees_with_name_matches)
{
	struct name_tree tree = {0};
	struct key_model model = {0};
	id_set found = {0};
	uint64_t seed = 1;

	for (int step = 0; step < 10000; step++) {
		uint64_t id = dice_roll(&seed, KEYS);
		char bytes[KEY_BYTES];
		struct slice query = random_name(&seed, bytes);

		if (model.keys[id].data) {
			name_tree_remove(&tree, model.keys[id], id);
			model.keys[id] = (struct slice){0};
		} else {
			model.keys[id] = random_name(&seed, model.bytes[id]);
			name_tree_add(&tree, model.keys[id], id);
		}
		assert_found(name_tree_get(&tree, query), &model, query, slice_equal);
		name_tree_match_name(&tree, query, &found);
		assert_found(&found, &model, query, name_matches);
		name_tree_match_pattern(&tree, query, &found);
		assert_found(&found, &model, query, is_matched_by);
		assert_true(name_tree_match_pattern(&tree, SLICE(">"), &found) <= 2 * found.count);
	}
	for (size_t id = 0; id < KEYS; id++)
		if (model.keys[id].data)
			name_tree_remove(&tree, model.keys[id], id);
	assert_true(name_tree_is_empty(&tree));
	array_free(&found);
}

static void add_for_users(struct name_tree *tree, unsigned users, const char *ending)
{
	for (unsigned user = 0; user < users; user++) {
		char key[KEY_BYTES];

		snprintf(key, sizeof(key), "user.%u.%s", user, ending);
		name_tree_add(tree, slice_of(key), user);
	}
}

TEST(name_tree_visits_as_few_nodes_among_many_keys_as_among_few)
{
	for (unsigned users = 100; users <= 10000; users *= 10) {
		struct name_tree patterns = {0};
		struct name_tree names = {0};
		id_set found = {0};

		add_for_users(&patterns, users, ">");
		add_for_users(&names, users, "inbox");

		/* The root, `user`, and the one user's node. */
		assert_int_equal(name_tree_match_name(&patterns, SLICE("user.7.inbox"), &found), 3);
		assert_true(found.count == 1 && found.items[0] == 7);
		assert_int_equal(name_tree_match_pattern(&names, SLICE("user.8.*"), &found), 3);
		assert_true(found.count == 1 && found.items[0] == 8);
		name_tree_free(&patterns);
		name_tree_free(&names);
		array_free(&found);
	}
}

TEST(name_tree_visits_no_node_twice_for_many_wildcards)
{
	enum {
		PARTS = 10,
		PATTERNS = 1 << PARTS
	};
	struct name_tree tree = {0};
	id_set found = {0};

	for (unsigned id = 0; id < PATTERNS; id++) {
		char key[] = "a.a.a.a.a.a.a.a.a.a";

		for (size_t part = 0; part < PARTS; part++)
			if (id >> part & 1)
				key[2 * part] = '*';
		name_tree_add(&tree, slice_of(key), id);
	}
	assert_int_equal(name_tree_match_name(&tree, SLICE("a.a.a.a.a.a.a.a.a.a"), &found),
			 2 * PATTERNS - 1);
	assert_int_equal(found.count, PATTERNS);
	assert_int_equal(name_tree_match_name(&tree, SLICE("*.*.*.*.*.b.b.b.b.b"), &found),
			 PARTS + 1);
	assert_int_equal(found.count, 1);
	name_tree_free(&tree);
	array_free(&found);
}
