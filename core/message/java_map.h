/*
 * Builds the body of a map message; see java_values.h. Any thread.
 */
#pragma once

#include "message/property.h"

/* The zero map is empty. */
struct java_map {
	struct buffer bytes;
	uint32_t count;
};

void java_map_free(struct java_map *map);
void java_map_add(struct java_map *map, const char *name, struct value value);

/* Adds nothing for empty text. */
void java_map_add_text(struct java_map *map, const char *name, struct slice text);

/* Frees `member`. */
void java_map_add_map(struct java_map *map, const char *name, struct java_map *member);

/* The map as a body, valid until it next changes. */
struct slice java_map_bytes(struct java_map *map);
