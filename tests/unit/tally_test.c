#include "cli/bench/tally.h"
#include "support/unit.h"

TEST(a_latency_is_never_understated_and_true_to_two_percent)
{
	for (uint64_t us = 0; us < UINT64_C(1) << 40; us += 1 + us / 7) {
		struct latencies latencies = {0};

		latencies_note(&latencies, us);
		assert_in_range(latencies_quantile_us(&latencies, 1), us, us + us / 50);
	}
}

TEST(a_quantile_is_what_that_share_did_not_pass)
{
	struct latencies latencies = {0};

	for (uint64_t us = 1; us <= 100; us++)
		latencies_note(&latencies, us);

	assert_int_equal(latencies_quantile_us(&latencies, 0.5), 50);
	assert_int_equal(latencies_quantile_us(&latencies, 0.99), 99);
	assert_int_equal(latencies_quantile_us(&latencies, 1), 100);
}
