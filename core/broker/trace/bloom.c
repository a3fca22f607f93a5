#include "broker/trace/bloom.h"

#include <limits.h>
#include <string.h>

enum {
	BYTES_PER_HASH = 2,
	LEAST_BYTES = 32, /* in a smaller filter, the probes of two hashes coincide too often */
	PROBES = 8,
};

/* The two halves of the hash yield all probes. Multiplying maps one onto the bits, evenly. */
static uint64_t bit_of(uint64_t hash, uint32_t probe, size_t filter_bytes)
{
	uint32_t mixed = (uint32_t)hash + probe * (uint32_t)(hash >> 32);

	return (uint64_t)mixed * (filter_bytes * CHAR_BIT) >> 32;
}

void bloom_add(struct buffer *out, const uint64_t *hashes, size_t count)
{
	if (!count)
		return;

	size_t bytes = MAX(count * BYTES_PER_HASH, (size_t)LEAST_BYTES);
	uint8_t *filter = memset(buffer_reserve(out, bytes), 0, bytes);

	for (size_t i = 0; i < count; i++) {
		for (uint32_t probe = 0; probe < PROBES; probe++) {
			uint64_t bit = bit_of(hashes[i], probe, bytes);

			filter[bit / CHAR_BIT] |= (uint8_t)(1U << bit % CHAR_BIT);
		}
	}
	out->length += bytes;
}

bool bloom_may_have(struct slice filter, uint64_t hash)
{
	for (uint32_t probe = 0; probe < PROBES && filter.length; probe++) {
		uint64_t bit = bit_of(hash, probe, filter.length);

		if (!((uint8_t)filter.data[bit / CHAR_BIT] & 1U << bit % CHAR_BIT))
			return false;
	}
	return filter.length;
}
