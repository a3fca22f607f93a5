#include "base/heap.h"

#include <assert.h>

static void set_item(struct heap *heap, size_t index, struct heap_item item)
{
	heap->array.items[index] = item;
	if (item.handle)
		*item.handle = (uint32_t)(index + 1);
}

/* Fills the hole at `index` with the item, moving it up or down to where it belongs. */
static void sift(struct heap *heap, size_t index, struct heap_item item)
{
	const struct heap_item *items = heap->array.items;
	size_t count = heap->array.count;

	for (; index > 0 && item.key < items[(index - 1) / 2].key; index = (index - 1) / 2)
		set_item(heap, index, items[(index - 1) / 2]);
	for (size_t child; (child = index * 2 + 1) < count; index = child) {
		if (child + 1 < count && items[child + 1].key < items[child].key)
			child++;
		if (item.key <= items[child].key)
			break;
		set_item(heap, index, items[child]);
	}
	set_item(heap, index, item);
}

static void remove_at(struct heap *heap, size_t index)
{
	assert(index < heap->array.count);
	if (heap->array.items[index].handle)
		*heap->array.items[index].handle = 0;
	if (index < --heap->array.count)
		sift(heap, index, heap->array.items[heap->array.count]);
}

void heap_free(struct heap *heap)
{
	array_free(&heap->array);
}

size_t heap_count(const struct heap *heap)
{
	return heap->array.count;
}

void heap_push(struct heap *heap, int64_t key, uint32_t *handle)
{
	struct heap_item item = {.key = key};

	assert(!handle || !*handle);
	item.handle = handle;
	array_push(&heap->array, item);
	sift(heap, heap->array.count - 1, item);
}

const struct heap_item *heap_top(const struct heap *heap)
{
	return heap->array.count ? heap->array.items : NULL;
}

void heap_pop(struct heap *heap)
{
	remove_at(heap, 0);
}

void heap_remove(struct heap *heap, const uint32_t *handle)
{
	if (*handle)
		remove_at(heap, *handle - 1);
}
