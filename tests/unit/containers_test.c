/* Compares each container with a plain array, under seeded random operations. */
#include "base/heap.h"
#include "base/id_map.h"
#include "base/id_set.h"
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
