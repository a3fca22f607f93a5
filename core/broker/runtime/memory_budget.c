#include "broker/runtime/memory_budget.h"

enum {
	/* Buffers are sized for at least this limit, so that a tiny one does not stop all traffic.
	 */
	LEAST_LIMIT_BYTES = 32 * MIB,
	LEAST_BUFFER_BYTES = 4 * KIB,
	MOST_PAGE_BYTES = 16 * MIB,
};

static size_t fraction_of_limit(const struct memory_budget *budget, size_t divisor)
{
	return budget->limit_bytes ? MAX(budget->limit_bytes, LEAST_LIMIT_BYTES) / divisor
				   : SIZE_MAX / divisor;
}

size_t memory_budget_share_bytes(const struct memory_budget *budget)
{
	return fraction_of_limit(budget, 8);
}

bool memory_budget_is_over(const struct memory_budget *budget, enum memory_use use)
{
	return budget->bytes[use] > memory_budget_share_bytes(budget);
}

bool memory_budget_is_far_over(const struct memory_budget *budget, enum memory_use use)
{
	return budget->bytes[use] / 2 > memory_budget_share_bytes(budget);
}

size_t memory_budget_buffer_bytes(const struct memory_budget *budget, size_t connections,
				  size_t most_bytes)
{
	size_t bytes = fraction_of_limit(budget, 16) / MAX(connections, 1);

	return MIN(MAX(bytes, LEAST_BUFFER_BYTES), most_bytes);
}

size_t memory_budget_page_bytes(const struct memory_budget *budget)
{
	return MIN(fraction_of_limit(budget, 32), MOST_PAGE_BYTES);
}

size_t memory_budget_cache_bytes(const struct memory_budget *budget, size_t wanted_bytes)
{
	return MIN(wanted_bytes, fraction_of_limit(budget, 4));
}
