/*
 * Selects a part of a value, by Jolokia's paths and depths. Any thread. Each function returns a new
 * reference, and leaves its argument as it is.
 */
#pragma once

#include <jansson.h>

/*
 * Follows the parts of `path` from the one at `first`. A part is a key, an index, or `*`, which
 * keeps every member in which the rest of the path is found. NULL if the path leads nowhere.
 */
json_t *jolokia_value_at(json_t *value, const json_t *path, size_t first);

/* Keeps that many levels of objects, and puts 1 in place of each object below them. */
json_t *jolokia_value_truncated(json_t *value, int levels);
