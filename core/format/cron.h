/*
 * Cron lines of five fields, as ActiveMQ reads them. Any thread. Reads no clock.
 */
#pragma once

#include "base/slice.h"
#include "base/status.h"

enum cron_field {
	CRON_MINUTE,
	CRON_HOUR,
	CRON_DAY,
	CRON_MONTH,
	CRON_WEEKDAY,
	CRON_FIELD_COUNT,
};

struct cron {
	uint64_t values[CRON_FIELD_COUNT]; /* a bit for each value that matches */
};

/* How far local time is ahead of UTC at a given time. */
typedef int64_t utc_offset_at(int64_t ms);

/*
 * Each field is `*`, `?`, or a list of numbers and ranges. A step keeps the multiples of a number,
 * so `1-10/5` is 5 and 10. A line that no date matches is refused. `what` starts a refusal's text.
 */
bool cron_parse(struct slice line, const char *what, struct cron *cron, struct status *status);

/*
 * The first time after `after_ms` that the line names, in local time. When the clocks change, a
 * line that names hours matches once for each of them, and any other goes by the time that passes.
 * With a NULL `offset_at`, local time is UTC.
 */
int64_t cron_next_ms(const struct cron *cron, int64_t after_ms, utc_offset_at *offset_at);
