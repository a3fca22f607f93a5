/* How much work one turn of the loop takes on, and how its length is reported. */
#include "admin/state/turn_times.h"
#include "support/unit.h"

TEST(longest_turn_is_remembered_until_the_end_of_the_next_period)
{
	const int64_t period_us = TURN_TIMES_PERIOD_US;
	struct turn_times times = {0};

	turn_times_add(&times, 100, 900);
	turn_times_add(&times, 1000, 1010);
	assert_int_equal(turn_times_longest_us(&times), 800);

	turn_times_add(&times, 2 * period_us - 31, 2 * period_us - 1);
	assert_int_equal(turn_times_longest_us(&times), 800);

	turn_times_add(&times, 2 * period_us, 2 * period_us + 5);
	assert_int_equal(turn_times_longest_us(&times), 30);
}
