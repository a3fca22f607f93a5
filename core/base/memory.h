/*
 * Allocation that cannot fail. Any thread.
 *
 * When memory runs out, the process says so and exits: all that was confirmed is on disk, and
 * recovery is better tested than any unwinding could be. limits.h bounds what a peer can make the
 * process allocate.
 */
#pragma once

#include <stddef.h>
#include <stdlib.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define CONTAINER_OF(pointer, type, member) \
	((type *)(void *)((char *)(pointer)-offsetof(type, member)))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))

#define NEVER_NULL __attribute__((returns_nonnull, warn_unused_result))
#define ALWAYS_INLINE static inline __attribute__((always_inline))
#define NEVER_INLINE __attribute__((noinline))
#define PRINTF_LIKE(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))

/* Allocates one zeroed object. */
#define NEW(type) ((type *)memory_zeroed(1, sizeof(type)))

NEVER_NULL void *memory_allocate(size_t bytes);
NEVER_NULL void *memory_zeroed(size_t count, size_t item_bytes);
NEVER_NULL void *memory_resize(void *memory, size_t count, size_t item_bytes);

/* Passes through the result of a library's allocation, or exits if that failed. */
NEVER_NULL void *memory_require(void *memory);

_Noreturn void memory_exhausted(void);
