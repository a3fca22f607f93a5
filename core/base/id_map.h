/*
 * A hash map from 64-bit ids to pointers. One thread at a time. The zero map is empty.
 * The ids are ones that we issue, never a peer's choice, so the hash needs no secret.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct id_map {
	struct id_map_slot *slots;
	size_t count;
	unsigned capacity_log2;
};

void id_map_free(struct id_map *map);
void *id_map_get(const struct id_map *map, uint64_t id);

/* The id must be absent from the map, and the value must not be NULL. */
void id_map_put(struct id_map *map, uint64_t id, void *value);

/* Returns the value that was removed, or NULL. */
void *id_map_remove(struct id_map *map, uint64_t id);
