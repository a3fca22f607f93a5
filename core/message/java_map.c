#include "message/java_map.h"

#include "message/java_values.h"

enum {
	COUNT_BYTES = 4
};

static void start(struct java_map *map)
{
	if (!map->bytes.length)
		buffer_add_big_endian(&map->bytes, 0, COUNT_BYTES);
}

void java_map_free(struct java_map *map)
{
	buffer_free(&map->bytes);
}

void java_map_add(struct java_map *map, const char *name, struct value value)
{
	start(map);
	map->count++;
	java_value_add_named(&map->bytes, (struct property){.name = slice_of(name), .value = value},
			     STRING_ENCODING_JAVA);
}

void java_map_add_text(struct java_map *map, const char *name, struct slice text)
{
	if (text.length)
		java_map_add(map, name, value_string(text));
}

void java_map_add_map(struct java_map *map, const char *name, struct java_map *member)
{
	struct buffer nested = {0};

	java_value_add_start(&nested, (struct java_value){.kind = JAVA_VALUE_MAP,
							  .value = value_long(member->count)});
	buffer_add(&nested, slice_skip(buffer_slice(&member->bytes), COUNT_BYTES));
	java_map_add(map, name, (struct value){VALUE_NESTED, .text = buffer_slice(&nested)});
	buffer_free(&nested);
	java_map_free(member);
}

struct slice java_map_bytes(struct java_map *map)
{
	start(map);
	buffer_set_big_endian(&map->bytes, 0, map->count, COUNT_BYTES);
	return buffer_slice(&map->bytes);
}
