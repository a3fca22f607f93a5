#include "broker/runtime/meter.h"
#include "support/unit.h"

enum {
	HOUR_MS = 3600 * 1000,
	STEP_MS = 30 * 1000,
};

TEST(chart_gives_each_steps_flow_and_works_the_depth_out_backwards)
{
	struct meter meter = {0};
	struct chart chart;

	meter_count(&meter, (struct flow){.in = 10}, STEP_MS - 1);
	meter_count(&meter, (struct flow){.in = 1, .out = 4}, STEP_MS);
	meter_count(&meter, (struct flow){.out = 2}, 3 * STEP_MS);
	meter_chart(ONE_METER(&meter), SPAN_HOUR, 105, 0, 4 * STEP_MS, &chart);

	assert_int_equal(chart.count, 5);
	assert_memory_equal(chart.depths, ((uint64_t[]){110, 107, 107, 105, 105}),
			    5 * sizeof(uint64_t));
	assert_int_equal(chart.flows[1].out, 4);
	assert_true(chart_rates_at(&chart, 0, 4 * STEP_MS).in == 10.0 / 30);
	meter_free(&meter);
}

TEST(meter_keeps_a_day_and_forgets_what_is_older)
{
	struct meter meter = {0};
	struct chart chart;
	int64_t now_ms = 0;

	for (; now_ms < INT64_C(50) * HOUR_MS; now_ms += 1000)
		meter_count(&meter, (struct flow){.in = 3, .out = 2}, now_ms);

	for (enum chart_span span = 0; span < SPAN_COUNT; span++) {
		static const int64_t lengths_ms[] = {300 * 1000, HOUR_MS, 24 * HOUR_MS};

		meter_chart(ONE_METER(&meter), span, 1000000, 0, now_ms - 1, &chart);
		assert_int_equal(now_ms - chart.first_ms, lengths_ms[span]);
		assert_int_equal(chart.flows[0].in, 3 * chart.step_ms / 1000);
		assert_int_equal(1000000 - chart.depths[0],
				 (lengths_ms[span] - chart.step_ms) / 1000);
	}
	meter_free(&meter);
}

TEST(rates_fall_to_zero_with_no_further_count)
{
	struct meter meter = {0};
	struct chart chart;

	meter_count(&meter, (struct flow){.in = 150}, HOUR_MS);
	meter_chart(ONE_METER(&meter), SPAN_MINUTES, 150, 0, HOUR_MS + 15000, &chart);
	assert_true(chart_rates(&chart, HOUR_MS + 15000).in == 10);
	meter_chart(ONE_METER(&meter), SPAN_MINUTES, 150, 0, HOUR_MS + 20000, &chart);
	assert_true(chart_rates(&chart, HOUR_MS + 20000).in == 0);
	meter_free(&meter);
}
