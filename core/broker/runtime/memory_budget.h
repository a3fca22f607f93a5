/*
 * The memory that clients make the process hold, by use, and the share of `limits.memory_bytes`
 * that each kind of buffer may take. Loop thread.
 *
 * Each kind has a share of its own, so that none waits for memory that another kind holds. That is
 * why back-pressure on producers never stops consumers, and the reverse.
 */
#pragma once

#include <assert.h>
#include <stdbool.h>

#include "base/limits.h"
#include "base/memory.h"

enum memory_use {
	MEMORY_ENTRIES,      /* the queues' entries and their indexes */
	MEMORY_TRANSACTIONS, /* what open transactions hold and reserve, besides their messages */
	MEMORY_PARKED,       /* parked sends, with their messages */
	MEMORY_INPUT,        /* frames and request bodies that have not been processed yet */
	MEMORY_OUTPUT,       /* unsent output, and bodies that are being read for delivery */
	MEMORY_CONNECTIONS,  /* the state of connections, without their buffers */
	MEMORY_USE_COUNT,
};

enum {
	/* A larger message may have to wait for memory, and a smaller one never does. */
	LARGE_MESSAGE_BYTES = 64 * KIB,
};

struct memory_budget {
	size_t limit_bytes; /* 0 means no limit */
	size_t bytes[MEMORY_USE_COUNT];
};

static inline void memory_budget_add(struct memory_budget *budget, enum memory_use use,
				     size_t bytes)
{
	budget->bytes[use] += bytes;
}

static inline void memory_budget_remove(struct memory_budget *budget, enum memory_use use,
					size_t bytes)
{
	assert(bytes <= budget->bytes[use]);
	budget->bytes[use] -= bytes;
}

/* For a holder that remembers its amount in `*counted_bytes`: changes that amount to `bytes`. */
static inline void memory_budget_update(struct memory_budget *budget, enum memory_use use,
					size_t *counted_bytes, size_t bytes)
{
	memory_budget_remove(budget, use, *counted_bytes);
	memory_budget_add(budget, use, bytes);
	*counted_bytes = bytes;
}
