#include "base/name_map.h"

#include <assert.h>
#include <search.h>

#include "base/memory.h"

static int compare(const void *a, const void *b)
{
	return slice_compare(((const struct named *)a)->name, ((const struct named *)b)->name);
}

struct named *name_map_get(const struct name_map *map, struct slice name)
{
	struct named **node = tfind(&(struct named){name}, &map->root, compare);

	return node ? *node : NULL;
}

void name_map_put(struct name_map *map, struct named *named)
{
	struct named **node = memory_require(tsearch(named, &map->root, compare));

	assert(*node == named);
	(void)node;
	map->count++;
}

void name_map_remove(struct name_map *map, struct named *named)
{
	tdelete(named, &map->root, compare);
	map->count--;
}
