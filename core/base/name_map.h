/*
 * A map from bytes to pointers, for keys that a peer chooses. One thread at a time.
 * It is a balanced tree, so no choice of keys makes it slow. The zero map is empty.
 */
#pragma once

#include "base/slice.h"

/* The key, embedded in the value. Its bytes must not change while it is in a map. */
struct named {
	struct slice name;
};

struct name_map {
	void *root;
	size_t count;
};

struct named *name_map_get(const struct name_map *map, struct slice name);

/* The name must be absent from the map. */
void name_map_put(struct name_map *map, struct named *named);
void name_map_remove(struct name_map *map, struct named *named);

/* Returns the `type` whose member `named` has the name, or NULL. */
#define name_map_find(map, name, type) ((type *)name_map_item(map, name, offsetof(type, named)))

static inline void *name_map_item(const struct name_map *map, struct slice name, size_t offset)
{
	struct named *named = name_map_get(map, name);

	return named ? (char *)named - offset : NULL;
}
