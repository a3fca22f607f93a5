/*
 * A set of 64-bit ids, kept as a sorted array. One thread at a time. The zero set is empty.
 * Adding in rising order is cheap; adding elsewhere moves the tail.
 */
#pragma once

#include "base/array.h"

typedef ARRAY_OF(uint64_t) id_set;

void id_set_add(id_set *set, uint64_t id);
bool id_set_remove(id_set *set, uint64_t id); /* false if the id was absent */
bool id_set_has(const id_set *set, uint64_t id);

/* Whether any member lies between `lowest` and `highest`, both included. */
bool id_set_overlaps(const id_set *set, uint64_t lowest, uint64_t highest);

/* Restores the order after distinct ids were added with array_push(). */
void id_set_sort(id_set *set);
