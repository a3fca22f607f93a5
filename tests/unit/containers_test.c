/* Compares each container with a plain array, under seeded random operations. */
#include "base/heap.h"
#include "base/id_map.h"
#include "base/id_set.h"
#include "message/entry_index.h"
#include "support/unit.h"

enum {
	SLOTS = 300,
	ROUNDS = 20000
};

TEST(id_map_and_id_set_agree_with_an_array)
{
	bool present[SLOTS] = {0};
	struct id_map map = {0};
	id_set set = {0};
	uint64_t seed = 1;

	for (int round = 0; round < ROUNDS; round++) {
		uint64_t id = dice_roll(&seed, SLOTS);

		assert_ptr_equal(id_map_get(&map, id), present[id] ? &present[id] : NULL);
		assert_int_equal(id_set_has(&set, id), present[id]);
		present[id] = !present[id];
		if (present[id]) {
			id_map_put(&map, id, &present[id]);
			id_set_add(&set, id);
		} else {
			id_map_remove(&map, id);
			id_set_remove(&set, id);
		}
	}
	assert_int_equal(map.count, set.count);
	id_map_free(&map);
	array_free(&set);
}

TEST(heap_keeps_its_least_key_on_top_through_removals)
{
	uint32_t handles[SLOTS] = {0};
	int64_t keys[SLOTS] = {0};
	struct heap heap = {0};
	uint64_t seed = 2;

	for (int round = 0; round < ROUNDS; round++) {
		uint64_t slot = dice_roll(&seed, SLOTS);
		int64_t least = INT64_MAX;

		keys[slot] = (int64_t)dice_roll(&seed, 1000);
		if (handles[slot])
			heap_remove(&heap, &handles[slot]);
		else
			heap_push(&heap, keys[slot], &handles[slot]);
		for (size_t i = 0; i < SLOTS; i++)
			least = handles[i] ? MIN(least, keys[i]) : least;
		assert_int_equal(heap_count(&heap) ? heap_top(&heap)->key : INT64_MAX, least);
	}
	heap_free(&heap);
}

/*
 * Low slots get close positions and high slots distant ones, so that the tree grows and shrinks in
 * depth.
 */
static uint64_t position_of(uint64_t slot)
{
	return 1 + slot * slot * slot * slot;
}

TEST(entry_index_finds_and_counts_marked_entries)
{
	struct entry *entries[SLOTS + 1] = {0};
	struct entry_index index = {0};
	bool marked[SLOTS] = {0};
	uint64_t seed = 3;

	for (int round = 0; round < ROUNDS; round++) {
		uint64_t slot = dice_roll(&seed, SLOTS);
		bool emptying = round / 3000 % 2;

		if (entries[slot] && (emptying || dice_roll(&seed, 2))) {
			entry_index_remove(&index, entries[slot]);
			entry_free(entries[slot]);
			entries[slot] = NULL;
		} else if (!entries[slot] && !emptying) {
			entries[slot] = entry_copy(&(struct entry){.position = position_of(slot)});
			entry_index_insert(&index, entries[slot]);
		}
		marked[slot] = entries[slot] && dice_roll(&seed, 2);
		if (entries[slot])
			entry_index_set_bit(&index, entries[slot], INDEX_OFFERED, marked[slot]);

		uint64_t from = dice_roll(&seed, SLOTS);
		uint64_t next = from;
		uint64_t earlier = 0;

		for (uint64_t i = 0; i < from; i++)
			earlier += marked[i];
		while (next < SLOTS && !marked[next])
			next++;
		assert_ptr_equal(entry_index_at(&index, position_of(from)), entries[from]);
		assert_ptr_equal(entry_index_next(&index, INDEX_OFFERED, position_of(from)),
				 entries[next]);
		assert_int_equal(entry_index_count_offered(&index, 0, position_of(from)), earlier);
	}
	entry_index_free(&index);
}
