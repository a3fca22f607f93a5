#include "base/id_set.h"

static size_t first_at_least(const id_set *set, uint64_t id)
{
	size_t low = 0;
	size_t high = set->count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (set->items[middle] < id)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

bool id_set_overlaps(const id_set *set, uint64_t lowest, uint64_t highest)
{
	size_t index = first_at_least(set, lowest);

	return index < set->count && set->items[index] <= highest;
}

bool id_set_has(const id_set *set, uint64_t id)
{
	return id_set_overlaps(set, id, id);
}

void id_set_add(id_set *set, uint64_t id)
{
	if (!id_set_has(set, id))
		array_insert(set, first_at_least(set, id), id);
}

bool id_set_remove(id_set *set, uint64_t id)
{
	if (!id_set_has(set, id))
		return false;
	array_remove(set, first_at_least(set, id));
	return true;
}

static int compare_ids(const void *a, const void *b)
{
	uint64_t first = *(const uint64_t *)a;
	uint64_t second = *(const uint64_t *)b;

	return (first > second) - (first < second);
}

void id_set_sort(id_set *set)
{
	if (set->count)
		qsort(set->items, set->count, sizeof(*set->items), compare_ids);
}
