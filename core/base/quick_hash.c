#include "base/quick_hash.h"

#include <xxhash.h>

uint64_t quick_hash(struct slice bytes, uint64_t seed)
{
	return XXH3_64bits_withSeed(bytes.data, bytes.length, seed);
}
