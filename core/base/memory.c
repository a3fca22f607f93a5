#include "base/memory.h"

#include <stdio.h>

void memory_exhausted(void)
{
	fputs("penstock: out of memory; confirmed messages are safe on disk\n", stderr);
	_Exit(EXIT_FAILURE);
}

void *memory_require(void *memory)
{
	if (!memory)
		memory_exhausted();
	return memory;
}

void *memory_allocate(size_t bytes)
{
	return memory_require(malloc(MAX(bytes, 1)));
}

void *memory_zeroed(size_t count, size_t item_bytes)
{
	return memory_require(calloc(MAX(count, 1), item_bytes));
}

void *memory_resize(void *memory, size_t count, size_t item_bytes)
{
	return memory_require(reallocarray(memory, MAX(count, 1), item_bytes));
}
