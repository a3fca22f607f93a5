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
#include <stdint.h>

#include "base/limits.h"
#include "base/memory.h"

enum memory_use {
	MEMORY_ENTRIES,      /* deliveries, and indexes by id; the pool of entries counts its own */
	MEMORY_OBJECTS,      /* destinations, subscriptions and consumers */
	MEMORY_TRANSACTIONS, /* what open transactions hold and reserve, besides their messages */
	MEMORY_PARKED,       /* parked sends, with their messages */
	MEMORY_PARKED_LARGE, /* the part of those whose messages are large */
	MEMORY_INPUT,        /* frames that have not been processed yet */
	MEMORY_REQUESTS,     /* large bodies of HTTP requests */
	MEMORY_OUTPUT,       /* large messages that are being read for clients, or sent to them */
	MEMORY_LINKS,        /* large messages that are being sent to other nodes */
	MEMORY_CONNECTIONS,  /* what connections and their parked sends hold besides messages */
	MEMORY_HISTORY,      /* the messages that topics keep for retroactive consumers */
	MEMORY_USE_COUNT,
};

enum {
	/* A larger message may have to wait for memory, and a smaller one never does. */
	LARGE_MESSAGE_BYTES = 64 * KIB,
};

/*
 * What each takes besides its struct: its places in maps, its name, its meter and malloc's words.
 */
enum {
	DESTINATION_OVERHEAD_BYTES = 640,
	QUEUE_OVERHEAD_BYTES = 448,
	CONSUMER_OVERHEAD_BYTES = 256,
	DELIVERY_OVERHEAD_BYTES = 64,
};

struct memory_budget {
	size_t limit_bytes; /* 0 means no limit */
	size_t bytes[MEMORY_USE_COUNT];
	size_t output_overdraft_bytes; /* the message that last took MEMORY_OUTPUT past its share */
	bool delivery_waits; /* for MEMORY_OUTPUT; cleared by whoever looks for the cause */
};

/* The share of each kind of buffer. One message may pass it, so that any size gets through. */
size_t memory_budget_share_bytes(const struct memory_budget *budget);
bool memory_budget_is_over(const struct memory_budget *budget, enum memory_use use);

/* Whether a use has passed twice the share. */
bool memory_budget_is_far_over(const struct memory_budget *budget, enum memory_use use);

/* What each of that many connections may buffer in one direction, up to `most_bytes`. */
size_t memory_budget_buffer_bytes(const struct memory_budget *budget, size_t connections,
				  size_t most_bytes);

/*
 * A list of messages ends once their bodies have this size. Its JSON takes several times as much.
 */
size_t memory_budget_page_bytes(const struct memory_budget *budget);

/* As much of `wanted_bytes` as the cache may take. */
size_t memory_budget_cache_bytes(const struct memory_budget *budget, size_t wanted_bytes);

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
