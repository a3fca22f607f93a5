#include "admin/state/turn_times.h"

#include "base/memory.h"

void turn_times_add(struct turn_times *times, int64_t began_us, int64_t ended_us)
{
	int64_t period = ended_us / TURN_TIMES_PERIOD_US;

	if (period != times->period)
		*times = (struct turn_times){.period = period,
					     .previous_longest_us = times->longest_us};
	times->longest_us = MAX(times->longest_us, ended_us - began_us);
}

int64_t turn_times_longest_us(const struct turn_times *times)
{
	return MAX(times->longest_us, times->previous_longest_us);
}
