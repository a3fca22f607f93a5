#include "format/cron.h"

#include <time.h>

#include "base/text.h"
#include "format/timestamp.h"

enum {
	MINUTE_MS = 60 * 1000,
	HOUR_MS = 60 * MINUTE_MS,
	/* The longest wait for a date: 29 February, across a century that is no leap year. */
	LONGEST_WAIT_YEARS = 9,
	SUNDAY_AS_LAST = 7,
};

static const struct {
	const char *name;
	unsigned lowest;
	unsigned highest;
} fields[CRON_FIELD_COUNT] = {
	[CRON_MINUTE] = {.name = "minute", .lowest = 0, .highest = 59},
	[CRON_HOUR] = {.name = "hour", .lowest = 0, .highest = 23},
	[CRON_DAY] = {.name = "day", .lowest = 1, .highest = 31},
	[CRON_MONTH] = {.name = "month", .lowest = 1, .highest = 12},
	[CRON_WEEKDAY] = {.name = "weekday", .lowest = 0, .highest = SUNDAY_AS_LAST},
};

static bool has(const struct cron *cron, enum cron_field field, int value)
{
	return cron->values[field] >> value & 1;
}

static bool has_all(const struct cron *cron, enum cron_field field)
{
	unsigned highest = fields[field].highest - (field == CRON_WEEKDAY);

	for (unsigned value = fields[field].lowest; value <= highest; value++)
		if (!has(cron, field, (int)value))
			return false;
	return true;
}

static bool read_range(struct slice text, uint64_t *first, uint64_t *last)
{
	struct slice from;
	struct slice to;

	if (slice_is(text, "*") || slice_is(text, "?"))
		return true;
	if (!slice_cut(text, '-', &from, &to))
		to = from;
	return slice_to_u64(from, first) && slice_to_u64(to, last);
}

/* The values of one item of a list. 0 if it is malformed, or names none. */
static uint64_t read_item(struct slice item, enum cron_field field)
{
	uint64_t first = fields[field].lowest;
	uint64_t last = fields[field].highest;
	uint64_t step = 1;
	uint64_t values = 0;
	struct slice range;
	struct slice divisor;

	if ((slice_cut(item, '/', &range, &divisor) && !slice_to_u64(divisor, &step)) || !step ||
	    !read_range(range, &first, &last) || first < fields[field].lowest ||
	    last > fields[field].highest)
		return 0;
	for (uint64_t value = first; value <= last; value++)
		values |= (uint64_t)(value % step == 0)
			  << (field == CRON_WEEKDAY ? value % SUNDAY_AS_LAST : value);
	return values;
}

static bool read_field(struct slice text, enum cron_field field, const char *what,
		       struct cron *cron, struct status *status)
{
	for (struct slice item; slice_next_part(&text, ',', &item);) {
		uint64_t values = read_item(item, field);

		if (!values)
			return status_fail(
				status, STATUS_INVALID,
				"%s has \"%.*s\" as its %s; give *, or numbers from %u to "
				"%u as a list, a range or a step.",
				what, SLICE_ARGS(text_excerpt(item)), fields[field].name,
				fields[field].lowest, fields[field].highest);
		cron->values[field] |= values;
	}
	return true;
}

static struct slice take_word(struct slice *line)
{
	struct slice rest = slice_trim(*line);
	size_t length = 0;

	while (length < rest.length && rest.data[length] != ' ' && rest.data[length] != '\t')
		length++;
	*line = slice_skip(rest, length);
	return slice_prefix(rest, length);
}

bool cron_parse(struct slice line, const char *what, struct cron *cron, struct status *status)
{
	struct slice words[CRON_FIELD_COUNT];

	*cron = (struct cron){0};
	for (enum cron_field field = 0; field < CRON_FIELD_COUNT; field++)
		words[field] = take_word(&line);
	if (!words[CRON_WEEKDAY].length || slice_trim(line).length)
		return status_fail(
			status, STATUS_INVALID,
			"%s must have five fields; give the minute, hour, day, month and "
			"weekday.",
			what);
	for (enum cron_field field = 0; field < CRON_FIELD_COUNT; field++)
		if (!read_field(words[field], field, what, cron, status))
			return false;
	return cron_next_ms(cron, 0, NULL) != NEVER_MS ||
	       status_fail(
		       status, STATUS_INVALID,
		       "%s names a day that its months do not have; correct the day or the month.",
		       what);
}

/* If both the day and the weekday are restricted, either of them may match. */
static bool matches_date(const struct cron *cron, const struct tm *date)
{
	bool day = has(cron, CRON_DAY, date->tm_mday);
	bool weekday = has(cron, CRON_WEEKDAY, date->tm_wday);

	return has(cron, CRON_MONTH, date->tm_mon + 1) &&
	       (has_all(cron, CRON_DAY) || has_all(cron, CRON_WEEKDAY) ? day && weekday
								       : day || weekday);
}

static int64_t next_multiple(int64_t ms, int64_t unit_ms)
{
	return (ms / unit_ms + 1) * unit_ms;
}

/* Takes and returns local times, counted as if they were UTC. */
static int64_t next_local_ms(const struct cron *cron, int64_t after_ms)
{
	int64_t ms = next_multiple(after_ms, MINUTE_MS);

	while (ms - after_ms < LONGEST_WAIT_YEARS * YEAR_MS) {
		struct tm date;

		gmtime_r(&(time_t){ms / 1000}, &date);
		if (!matches_date(cron, &date))
			ms = next_multiple(ms, DAY_MS);
		else if (!has(cron, CRON_HOUR, date.tm_hour))
			ms = next_multiple(ms, HOUR_MS);
		else if (!has(cron, CRON_MINUTE, date.tm_min))
			ms += MINUTE_MS;
		else
			return ms;
	}
	return NEVER_MS;
}

/* A local time that occurs twice is the first of them. One that is skipped comes an hour later. */
static int64_t local_to_utc_ms(int64_t local_ms, utc_offset_at *offset_at)
{
	int64_t before_ms = offset_at(local_ms - DAY_MS);
	int64_t after_ms = offset_at(local_ms + DAY_MS);
	bool is_after_change = offset_at(local_ms - before_ms) != before_ms &&
			       offset_at(local_ms - after_ms) == after_ms;

	return local_ms - (is_after_change ? after_ms : before_ms);
}

int64_t cron_next_ms(const struct cron *cron, int64_t after_ms, utc_offset_at *offset_at)
{
	if (!offset_at)
		return next_local_ms(cron, after_ms);

	int64_t offset_ms = offset_at(after_ms);
	int64_t local_ms = next_local_ms(cron, after_ms + offset_ms);

	if (has_all(cron, CRON_HOUR) && local_ms - offset_ms - after_ms <= HOUR_MS)
		return local_ms - offset_ms;
	while (local_to_utc_ms(local_ms, offset_at) <= after_ms)
		local_ms = next_local_ms(cron, local_ms);
	return local_to_utc_ms(local_ms, offset_at);
}
