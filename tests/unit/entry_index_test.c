/* The entry index against a plain array, and the memory and work that a deep queue takes. */
#include "message/entry_index.h"

#include "support/rig.h"
#include "support/unit.h"

enum {
	SLOTS = 300,
	DENSE_SLOTS = 200,
	ROUNDS = 20000,
	DEPTH = 64 * 1024,
	LEAVES = DEPTH / 64,
	TARGET_BYTES = 16, /* for each ordinary entry */
};

struct model {
	struct entry_pool pool;
	struct entry_index index;
	struct entry entries[SLOTS]; /* the position is 0 where there is none */
	bool offered[SLOTS];
	struct blob *provenances[3]; /* the first is NULL */
	uint64_t seed;
};

/* Low slots fill whole leaves. High ones are far apart, so that the tree grows and shrinks. */
static uint64_t position_of(uint64_t slot)
{
	return 1 + (slot < DENSE_SLOTS ? slot : slot << (slot - DENSE_SLOTS) / 3);
}

/* Often the same as a neighbour's or close to it, and sometimes at the limits of its type. */
static uint64_t any_number(struct model *model)
{
	const uint64_t choices[] = {0,
				    0,
				    dice_roll(&model->seed, 4),
				    dice_roll(&model->seed, UINT64_MAX),
				    UINT64_MAX,
				    UINT64_C(1) << 63};

	return choices[dice_roll(&model->seed, COUNT_OF(choices))];
}

static struct entry any_entry(struct model *model, uint64_t slot)
{
	return (struct entry){
		.id = any_number(model),
		.position = position_of(slot),
		.message_id = any_number(model),
		.arrived_ms = (int64_t)any_number(model),
		.due_ms = 3 * (int64_t)dice_roll(&model->seed, 300),
		.expires_ms = (int64_t)(dice_roll(&model->seed, 2) * dice_roll(&model->seed, 900)),
		.provenance = model->provenances[dice_roll(&model->seed, 3)],
		.body_bytes = (uint32_t)any_number(model),
		.group = (uint32_t)any_number(model),
		.failures = (uint16_t)any_number(model),
		.flags = (uint8_t)any_number(model),
		.priority = dice_roll(&model->seed, PRIORITY_COUNT) & 0xf,
		.state = dice_roll(&model->seed, ENTRY_STATE_COUNT) & 0xf,
	};
}

static void change_slot(struct model *model, uint64_t slot, bool emptying)
{
	struct entry *expected = &model->entries[slot];
	struct entry *entry = entry_index_at(&model->index, position_of(slot));

	if (entry && (emptying || !dice_roll(&model->seed, 4))) {
		entry_index_remove(&model->index, entry);
		entry_free(entry);
		*expected = (struct entry){0};
		model->offered[slot] = false;
		return;
	}
	if (emptying)
		return;
	if (!entry) {
		*expected = any_entry(model, slot);
		entry = entry_copy(expected);
		entry_index_insert(&model->index, entry);
	}
	entry->state = expected->state = dice_roll(&model->seed, ENTRY_STATE_COUNT) & 0xf;
	entry_index_update_deadline(&model->index, entry);
	model->offered[slot] = dice_roll(&model->seed, 2);
	entry_index_set_bit(&model->index, entry, INDEX_OFFERED, model->offered[slot]);
}

static void assert_entry(const struct model *model, const struct entry *entry, uint64_t slot)
{
	if (slot == SLOTS || !model->entries[slot].position) {
		assert_null(entry);
		return;
	}
	assert_non_null(entry);
	assert_memory_equal(entry, &model->entries[slot], offsetof(struct entry, flags) + 1);
	assert_int_equal(entry->priority, model->entries[slot].priority);
	assert_int_equal(entry->state, model->entries[slot].state);
}

static void assert_searches(const struct model *model, uint64_t from)
{
	const struct entry_index *index = &model->index;
	struct entry_deadline earliest = {.at_ms = NEVER_MS};
	uint64_t next = from;
	uint64_t earlier = 0;

	for (uint64_t slot = 0; slot < SLOTS; slot++) {
		const struct entry *entry = &model->entries[slot];

		earlier += slot < from && model->offered[slot];
		if (entry->position && entry_deadline_ms(entry) < earliest.at_ms)
			earliest = (struct entry_deadline){.at_ms = entry_deadline_ms(entry),
							   .position = entry->position};
	}
	while (next < SLOTS && !model->offered[next])
		next++;
	assert_int_equal(entry_index_earliest(index).at_ms, earliest.at_ms);
	assert_int_equal(entry_index_earliest(index).position, earliest.position);
	assert_int_equal(entry_index_count_offered(index, 0, position_of(from)), earlier);
	assert_entry(model, entry_index_next(index, INDEX_OFFERED, position_of(from)), next);
	assert_entry(model, entry_index_at(index, position_of(from)), from);
}

static void run_model(size_t leaves_per_index, size_t shared_leaves)
{
	struct model model = {
		.provenances = {NULL, blob_create(slice_of("a")), blob_create(slice_of("b"))},
		.seed = 3 + shared_leaves};

	entry_pool_init(&model.pool);
	model.pool.leaves_per_index = leaves_per_index;
	model.pool.shared_leaves = shared_leaves;
	entry_index_init(&model.index, &model.pool);
	for (int round = 0; round < ROUNDS; round++) {
		change_slot(&model, dice_roll(&model.seed, SLOTS), round / 3000 % 2);
		if (dice_roll(&model.seed, 2)) {
			entry_pool_trim(&model.pool);
			assert_true(model.index.expanded_count <= leaves_per_index + shared_leaves);
		}
		assert_searches(&model, dice_roll(&model.seed, SLOTS));
	}
	entry_index_free(&model.index);
	assert_int_equal(model.pool.bytes, 0);
	entry_pool_free(&model.pool);
	for (size_t i = 1; i < COUNT_OF(model.provenances); i++) {
		assert_int_equal(model.provenances[i]->references, 1);
		blob_release(model.provenances[i]);
	}
}

TEST(entry_index_agrees_with_an_array_however_much_is_packed)
{
	run_model(0, 0);
	run_model(2, 3);
}

/* Appends an entry with a time to live and a size of its own, and ends the turn. */
static void append(struct entry_index *index, uint64_t position, uint64_t *seed)
{
	int64_t now_ms = INT64_C(1800000000000) + (int64_t)position;
	struct entry *entry = entry_copy(&(struct entry){
		.id = 3 * position,
		.position = position,
		.message_id = 3 * position,
		.arrived_ms = now_ms,
		.expires_ms = now_ms + 60000,
		.body_bytes = (uint32_t)dice_roll(seed, 4096),
	});

	entry_index_insert(index, entry);
	entry_index_update_deadline(index, entry);
	entry_index_set_bit(index, entry, INDEX_PRIORITY, true);
	entry_index_set_bit(index, entry, INDEX_OFFERED, true);
	entry_index_set_bit(index, entry, INDEX_EVICTABLE, true);
	entry_pool_trim(index->pool);
}

TEST(deep_index_stays_small_and_expands_each_leaf_once_for_a_pass)
{
	struct entry_pool pool;
	struct entry_index index;
	uint64_t seed = 4;
	uint64_t count = 0;

	entry_pool_init(&pool);
	pool.shared_leaves = 0;
	entry_index_init(&index, &pool);
	for (uint64_t position = 1; position <= DEPTH; position++)
		append(&index, position, &seed);
	assert_in_range(pool.bytes, DEPTH, DEPTH * TARGET_BYTES);
	assert_int_equal(entry_index_count_offered(&index, 0, DEPTH / 2), DEPTH / 2 - 1);
	assert_int_equal(entry_index_earliest(&index).position, 1);
	assert_int_equal(pool.expansions, 0);

	for (const struct entry *entry = entry_index_next(&index, INDEX_PRESENT, 0); entry;
	     entry = entry_index_step(&index, INDEX_PRESENT, entry)) {
		assert_int_equal(entry->position, ++count);
		assert_true(pool.bytes <= (uint64_t)DEPTH * TARGET_BYTES);
	}
	assert_int_equal(count, DEPTH);

	for (uint64_t position = 1; position <= DEPTH; position++) {
		struct entry *head = entry_index_at(&index, entry_index_earliest(&index).position);

		assert_int_equal(head->position, position);
		entry_index_remove(&index, head);
		entry_free(head);
		append(&index, DEPTH + position, &seed);
	}
	assert_in_range(pool.expansions, LEAVES, 2 * (LEAVES + 2));
	entry_index_free(&index);
	entry_pool_free(&pool);
}

/* Expires a queue whose times to live are drawn from `choices`. Returns the bytes that it took. */
static uint64_t expire_all(uint64_t choices)
{
	const uint64_t depth = DEPTH / 4;
	struct entry_pool pool;
	struct entry_index index;
	uint64_t seed = 5;

	entry_pool_init(&pool);
	pool.shared_leaves = 4;
	entry_index_init(&index, &pool);
	for (uint64_t position = 1; position <= depth; position++) {
		uint64_t expires_ms = position + 60000 * dice_roll(&seed, choices);
		struct entry *entry = entry_copy(
			&(struct entry){.position = position, .expires_ms = (int64_t)expires_ms});

		entry_index_insert(&index, entry);
		entry_index_update_deadline(&index, entry);
		entry_pool_trim(&pool);
	}
	uint64_t bytes = pool.bytes;

	for (uint64_t left = depth; left; left--) {
		struct entry *entry = entry_index_at(&index, entry_index_earliest(&index).position);

		entry_index_remove(&index, entry);
		entry_free(entry);
		entry_pool_trim(&pool);
	}
	assert_in_range(pool.expansions, 1, depth / 3);
	entry_pool_free(&pool);
	return bytes / depth;
}

TEST(expiry_does_not_expand_a_leaf_for_each_entry)
{
	assert_in_range(expire_all(4), 1, TARGET_BYTES);
	assert_true(expire_all(1000) > TARGET_BYTES);
}

TEST(backlog_is_packed_as_it_arrives_and_as_it_is_recovered)
{
	const uint64_t depth = 4096;
	struct rig rig;
	struct client client;

	rig_start(&rig);
	rig.broker->queues->entry_pool.shared_leaves = 0;
	client_open(&client, &rig);
	for (uint64_t i = 0; i < depth; i++)
		client_send(&client, "q", "m", (struct headers){.persistent = true}, NULL);
	rig_settle(&rig);
	assert_in_range(rig.broker->queues->entry_pool.bytes, depth, depth * TARGET_BYTES);

	for (uint64_t i = 0; i < depth; i++)
		client_send(&client, "q", "m", (struct headers){.persistent = true}, NULL);
	client_close(&client);
	rig_settle(&rig);
	rig_crash(&rig);

	const struct entry_pool *pool = &rig.broker->queues->entry_pool;

	assert_int_equal(rig_queue(&rig, "q")->load.messages, 2 * depth);
	assert_int_equal(rig_queue(&rig, "q")->index.expanded_count,
			 pool->leaves_per_index + pool->shared_leaves);
	rig_stop(&rig);
}

TEST(leaves_that_many_indexes_fill_at_once_are_packed_over_several_trims)
{
	struct entry_index indexes[200];
	struct entry_pool pool;
	unsigned trims = 0;

	entry_pool_init(&pool);
	pool.leaves_per_index = 1;
	pool.shared_leaves = 0;
	for (size_t i = 0; i < COUNT_OF(indexes); i++)
		entry_index_init(&indexes[i], &pool);
	for (uint64_t position = 1; position <= 64; position++) {
		for (size_t i = 0; i < COUNT_OF(indexes); i++)
			entry_index_insert(&indexes[i],
					   entry_copy(&(struct entry){.position = position}));
		entry_pool_trim(&pool);
	}

	for (; pool.is_behind; trims++)
		entry_pool_trim(&pool);
	assert_in_range(trims, 2, 3);
	assert_int_equal(pool.surplus_leaves, 0);
	for (size_t i = 0; i < COUNT_OF(indexes); i++)
		entry_index_free(&indexes[i]);
	entry_pool_free(&pool);
}
