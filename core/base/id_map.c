#include "base/id_map.h"

#include <assert.h>

#include "base/memory.h"

/* Open addressing with linear probing. A slot without a value is free. */
struct id_map_slot {
	uint64_t id;
	void *value;
};

enum {
	SMALLEST_LOG2 = 3,
	RUN_IDS = 4,
};

static size_t capacity(const struct id_map *map)
{
	return map->slots ? (size_t)1 << map->capacity_log2 : 0;
}

/*
 * Ids are mostly used in order, so each run of a few takes neighbouring slots, which share a cache
 * line. Multiplying by 2^64 over the golden ratio spreads those runs evenly.
 */
static size_t ideal_index(const struct id_map *map, uint64_t id)
{
	size_t start = (id / RUN_IDS * UINT64_C(0x9e3779b97f4a7c15)) >> (64 - map->capacity_log2);

	return start ^ id % RUN_IDS;
}

static struct id_map_slot *probe(const struct id_map *map, uint64_t id)
{
	size_t index = ideal_index(map, id);

	while (map->slots[index].value && map->slots[index].id != id)
		index = (index + 1) & (capacity(map) - 1);
	return &map->slots[index];
}

static void resize(struct id_map *map, unsigned capacity_log2)
{
	struct id_map old = *map;

	map->capacity_log2 = capacity_log2;
	map->slots = memory_zeroed((size_t)1 << capacity_log2, sizeof(*map->slots));
	for (size_t i = 0; i < capacity(&old); i++)
		if (old.slots[i].value)
			*probe(map, old.slots[i].id) = old.slots[i];
	free(old.slots);
}

void id_map_free(struct id_map *map)
{
	free(map->slots);
	*map = (struct id_map){0};
}

void *id_map_get(const struct id_map *map, uint64_t id)
{
	return map->slots ? probe(map, id)->value : NULL;
}

void id_map_put(struct id_map *map, uint64_t id, void *value)
{
	if (!map->slots)
		resize(map, SMALLEST_LOG2);
	else if (map->count >= capacity(map) / 2)
		resize(map, map->capacity_log2 + 1);

	struct id_map_slot *slot = probe(map, id);

	assert(value && !slot->value);
	*slot = (struct id_map_slot){id, value};
	map->count++;
}

void *id_map_remove(struct id_map *map, uint64_t id)
{
	struct id_map_slot *slot = map->slots ? probe(map, id) : NULL;
	void *value = slot ? slot->value : NULL;

	if (!value)
		return NULL;
	size_t mask = capacity(map) - 1;
	size_t hole = (size_t)(slot - map->slots);

	/* Backward-shift deletion: move up each later item that a probe would otherwise miss. */
	for (size_t i = (hole + 1) & mask; map->slots[i].value; i = (i + 1) & mask) {
		if (((i - ideal_index(map, map->slots[i].id)) & mask) >= ((i - hole) & mask)) {
			map->slots[hole] = map->slots[i];
			hole = i;
		}
	}
	map->slots[hole].value = NULL;
	map->count--;
	return value;
}
