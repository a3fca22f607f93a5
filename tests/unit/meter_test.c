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

static void assert_durations(struct durations found, uint64_t count, uint64_t sum_ms,
			     uint64_t longest_ms)
{
	assert_int_equal(found.count, count);
	assert_int_equal(found.sum_ms, sum_ms);
	assert_int_equal(found.longest_ms, longest_ms);
}

TEST(durations_are_summed_for_each_stage_and_step)
{
	struct meter meter = {0};
	struct duration_chart chart;

	meter_time(&meter, STAGE_WAITING, 999, 0);
	meter_time(&meter, STAGE_WAITING, 30, STEP_MS);
	meter_time(&meter, STAGE_WAITING, 10, 2 * STEP_MS - 1);
	meter_time(&meter, STAGE_WITH_CONSUMER, 7, 3 * STEP_MS);
	meter_time(&meter, STAGE_WAITING, -5, 3 * STEP_MS);
	meter_chart_durations(&meter, SPAN_HOUR, 3, 3 * STEP_MS, &chart);

	assert_durations(chart.steps[STAGE_WAITING][0], 2, 40, 30);
	assert_durations(chart.steps[STAGE_WAITING][1], 0, 0, 0);
	assert_durations(chart.steps[STAGE_WAITING][2], 1, 0, 0);
	assert_durations(chart.steps[STAGE_WITH_CONSUMER][0], 0, 0, 0);
	assert_durations(chart.steps[STAGE_WITH_CONSUMER][2], 1, 7, 7);
	meter_free(&meter);
}

TEST(durations_of_an_open_step_go_on_after_decoding)
{
	struct meter_moment moment = {.now_ms = STEP_MS};
	struct meter saved = {0};
	struct meter restored = {0};
	struct buffer bytes = {0};
	struct duration_chart chart;

	meter_time(&saved, STAGE_WITH_CONSUMER, 50, STEP_MS);
	meter_encode(&saved, moment, &bytes);
	meter_time(&restored, STAGE_WITH_CONSUMER, 999, STEP_MS);
	assert_true(meter_decode(&restored, buffer_slice(&bytes), 0, moment));
	meter_time(&restored, STAGE_WITH_CONSUMER, 20, STEP_MS);
	meter_chart_durations(&restored, SPAN_DAY, 1, STEP_MS, &chart);

	assert_durations(chart.steps[STAGE_WITH_CONSUMER][0], 2, 70, 50);
	buffer_free(&bytes);
	meter_free(&saved);
	meter_free(&restored);
}

TEST(charting_an_idle_meter_allocates_nothing)
{
	struct meter meter = {0};
	struct duration_chart chart;

	meter_chart_durations(&meter, SPAN_MINUTES, 60, HOUR_MS, &chart);

	assert_durations(chart.steps[STAGE_WAITING][59], 0, 0, 0);
	assert_null(meter.series);
}
