/*
 * A binary min-heap. One thread at a time. The zero heap is empty.
 *
 * An item may have a handle: a word inside its owner, which the heap keeps equal to the item's
 * index plus one (zero when it is not in the heap), so that it can be removed from the middle.
 */
#pragma once

#include "base/array.h"

struct heap_item {
	int64_t key;
	uint32_t *handle;
};

struct heap {
	ARRAY_OF(struct heap_item) array;
};

void heap_free(struct heap *heap);
size_t heap_count(const struct heap *heap);

/* `handle` may be NULL. Otherwise it must not be in a heap already. */
void heap_push(struct heap *heap, int64_t key, uint32_t *handle);

/* The item with the lowest key, or NULL. Valid until the heap changes. */
const struct heap_item *heap_top(const struct heap *heap);
void heap_pop(struct heap *heap);

/* Does nothing if the handle is not in the heap. */
void heap_remove(struct heap *heap, const uint32_t *handle);
