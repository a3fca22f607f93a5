#include "cli/bench/tally.h"

bool arrivals_note(struct arrivals *arrivals, uint64_t number)
{
	while (arrivals->bits.length <= number / 8)
		buffer_add_byte(&arrivals->bits, 0);

	uint8_t *byte = (uint8_t *)&arrivals->bits.data[number / 8];
	uint8_t bit = (uint8_t)(1U << number % 8);

	if (*byte & bit)
		return false;
	*byte |= bit;
	arrivals->count++;
	return true;
}

/*
 * A bucket's index is like a floating-point number: the count of low bits dropped, and then the
 * bits kept.
 */
void latencies_note(struct latencies *latencies, uint64_t us)
{
	uint64_t dropped = 0;

	while (us >> dropped >= 2 * (uint64_t)LATENCY_STEPS)
		dropped++;
	latencies->counts[dropped * LATENCY_STEPS + (us >> dropped)]++;
	latencies->total++;
}

uint64_t latencies_quantile_us(const struct latencies *latencies, double share)
{
	uint64_t index = 0;

	for (uint64_t passed = latencies->counts[0];
	     (double)passed < share * (double)latencies->total;)
		passed += latencies->counts[++index];

	uint64_t dropped = MAX(index / LATENCY_STEPS, 1) - 1;

	return ((index - dropped * LATENCY_STEPS + 1) << dropped) - 1;
}
