/*
 * A typed array that grows. One thread at a time. The zero array is empty.
 * The macros evaluate their array argument more than once.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "base/memory.h"

#define ARRAY_OF(type)                   \
	struct {                         \
		__typeof__(type) *items; \
		size_t count;            \
		size_t capacity;         \
	}

/* Grows the array if it is full, and opens a gap at `index`. The caller raises the count. */
static inline void *array_open(void *items, size_t count, size_t *capacity, size_t item_bytes,
			       size_t index)
{
	if (count == *capacity || !items) {
		*capacity = *capacity * 2 + 4;
		items = memory_resize(items, *capacity, item_bytes);
	}
	if (index < count)
		memmove((char *)items + (index + 1) * item_bytes,
			(char *)items + index * item_bytes, (count - index) * item_bytes);
	return items;
}

#define array_insert(array, index, ...)                                                         \
	do {                                                                                    \
		size_t array_index = (index);                                                   \
		(array)->items = array_open((array)->items, (array)->count, &(array)->capacity, \
					    sizeof(*(array)->items), array_index);              \
		(array)->items[array_index] = __VA_ARGS__;                                      \
		(array)->count++;                                                               \
	} while (0)

#define array_push(array, ...) array_insert(array, (array)->count, __VA_ARGS__)

#define array_remove(array, index)                                                      \
	do {                                                                            \
		size_t array_index = (index);                                           \
		(array)->count--;                                                       \
		memmove((array)->items + array_index, (array)->items + array_index + 1, \
			((array)->count - array_index) * sizeof(*(array)->items));      \
	} while (0)

#define array_free(array)                             \
	do {                                          \
		free((array)->items);                 \
		memset((array), 0, sizeof(*(array))); \
	} while (0)

/* Declares `item`, a pointer to each element in turn. */
#define array_each(item, array)                                    \
	for (__typeof__(*(array)->items) *(item) = (array)->items; \
	     (item) && (item) < (array)->items + (array)->count; (item)++)
