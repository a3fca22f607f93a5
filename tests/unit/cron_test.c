/* Cron lines: ActiveMQ's reading of them, and changes of the clocks. */
#include "format/cron.h"
#include "format/timestamp.h"
#include "support/unit.h"

enum {
	HOUR_MS = 3600 * 1000
};

static int64_t time_of(const char *text)
{
	int64_t ms;

	assert_true(timestamp_parse(slice_of(text), &ms));
	return ms;
}

/* Central Europe in 2026. */
static int64_t berlin(int64_t ms)
{
	bool is_summer = ms >= time_of("2026-03-29T01:00Z") && ms < time_of("2026-10-25T01:00Z");

	return is_summer ? 2 * HOUR_MS : HOUR_MS;
}

/* `ticks` has the start, and then the times that follow it, up to a NULL. */
static void assert_ticks(const char *line, utc_offset_at *zone, const char *const *ticks)
{
	struct status status;
	struct cron cron;

	assert_true(cron_parse(slice_of(line), "It", &cron, &status));
	for (; ticks[1]; ticks++)
		assert_string_equal(
			timestamp_format(cron_next_ms(&cron, time_of(ticks[0]), zone)).text,
			timestamp_format(time_of(ticks[1])).text);
}

#define TICKS(...) ((const char *const[]){__VA_ARGS__, NULL})

TEST(a_step_of_a_cron_line_keeps_multiples)
{
	assert_ticks(" 1-10/5,59\t3 ? * * ", NULL,
		     TICKS("2026-01-01T03:04:59.999Z", "2026-01-01T03:05Z", "2026-01-01T03:10Z",
			   "2026-01-01T03:59Z", "2026-01-02T03:05Z"));
}

TEST(a_cron_line_with_a_day_and_a_weekday_matches_either)
{
	assert_ticks("0 0 13 * 7", NULL,
		     TICKS("2026-01-05T00:00Z", "2026-01-11T00:00Z", "2026-01-13T00:00Z",
			   "2026-01-18T00:00Z"));
	assert_ticks("0 0 * * 0", NULL,
		     TICKS("2026-01-05T00:00Z", "2026-01-11T00:00Z", "2026-01-18T00:00Z"));
}

TEST(a_cron_line_waits_for_a_leap_year)
{
	assert_ticks("0 0 29 2 *", NULL,
		     TICKS("2092-03-01T00:00Z", "2096-02-29T00:00Z", "2104-02-29T00:00Z"));
}

TEST(a_daily_cron_line_fires_once_on_the_days_when_the_clocks_change)
{
	assert_ticks("30 2 * * *", berlin,
		     TICKS("2026-03-28T02:30+01:00", "2026-03-29T03:30+02:00",
			   "2026-03-30T02:30+02:00"));
	assert_ticks("30 2 * * *", berlin,
		     TICKS("2026-10-24T02:30+02:00", "2026-10-25T02:30+02:00",
			   "2026-10-26T02:30+01:00"));
}

TEST(an_hourly_cron_line_fires_every_hour_while_the_clocks_change)
{
	assert_ticks("30 * * * *", berlin,
		     TICKS("2026-03-29T00:30Z", "2026-03-29T01:30Z", "2026-03-29T02:30Z"));
	assert_ticks("30 * * * *", berlin,
		     TICKS("2026-10-24T23:30Z", "2026-10-25T00:30Z", "2026-10-25T01:30Z",
			   "2026-10-25T02:30Z"));
}

TEST(a_cron_line_that_names_no_time_is_refused)
{
	static const char *const lines[] = {"",
					    "* * * *",
					    "* * * * * *",
					    "60 * * * *",
					    "5-1 * * * *",
					    "*/0 * * * *",
					    "1/15 * * * *",
					    "1, * * * *",
					    "* * 0 * *",
					    "0 0 31 4,6 *"};
	struct status status;
	struct cron cron;

	for (size_t i = 0; i < COUNT_OF(lines); i++)
		assert_false(cron_parse(slice_of(lines[i]), "It", &cron, &status));
}
