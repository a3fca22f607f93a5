/*
 * A Bloom filter over 64-bit hashes, as bytes. Any thread. It takes two bytes for each hash, and
 * wrongly claims about one in 2,000 others. Filters are stored, so the layout must never change.
 */
#pragma once

#include "base/buffer.h"

#define BLOOM_OF_EVERYTHING SLICE("\xff")

/* Adds the filter of these hashes, which is empty if there are none. */
void bloom_add(struct buffer *out, const uint64_t *hashes, size_t count);

bool bloom_may_have(struct slice filter, uint64_t hash);
