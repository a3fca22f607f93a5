#include "format/timestamp.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>
#include <time.h>

#include "base/reader.h"

struct timestamp timestamp_format(int64_t ms)
{
	struct timestamp timestamp;
	struct tm parts;

	ms = ms < 0 ? 0 : MIN(ms, TIMESTAMP_MAX_MS);
	gmtime_r(&(time_t){ms / 1000}, &parts);

	size_t length = strftime(timestamp.text, sizeof(timestamp.text), "%FT%T", &parts);

	snprintf(timestamp.text + length, sizeof(timestamp.text) - length, ".%03dZ",
		 (int)(ms % 1000));
	return timestamp;
}

static bool take_one_of(struct reader *reader, const char *bytes)
{
	if (!reader_has_more(reader) || !slice_has(slice_of(bytes), reader->rest.data[0]))
		return false;
	reader_byte(reader);
	return true;
}

static void expect_one_of(struct reader *reader, const char *bytes)
{
	if (!take_one_of(reader, bytes))
		reader_fail(reader);
}

static int read_digits(struct reader *reader, size_t fewest, size_t most, int highest)
{
	size_t count = 0;
	int number = 0;

	for (; count < most && reader_has_more(reader) && isdigit((uint8_t)reader->rest.data[0]);
	     count++)
		number = number * 10 + reader_byte(reader) - '0';
	if (count < fewest || number > highest)
		reader_fail(reader);
	return reader->failed ? 0 : number;
}

/* The index of the word of which at least three letters come next, or -1. */
static int take_name(struct reader *reader, const char *const *names)
{
	size_t length = 0;

	while (length < reader->rest.length && isalpha((uint8_t)reader->rest.data[length]))
		length++;
	for (int i = 0; length >= 3 && names[i]; i++) {
		if (strncasecmp(reader->rest.data, names[i], length) == 0) {
			reader_bytes(reader, length);
			return i;
		}
	}
	return -1;
}

static int take_month(struct reader *reader)
{
	return take_name(reader, (const char *const[]){"January", "February", "March", "April",
						       "May", "June", "July", "August", "September",
						       "October", "November", "December", NULL});
}

/* "Sat, 31 Jan 2026" or "January 31, 2026". With the month in words, no order is ambiguous. */
static void read_worded_date(struct reader *reader, struct tm *parts)
{
	take_name(reader, (const char *const[]){"Sunday", "Monday", "Tuesday", "Wednesday",
						"Thursday", "Friday", "Saturday", NULL});
	while (take_one_of(reader, ", "))
		continue;
	parts->tm_mon = take_month(reader);
	take_one_of(reader, " ");
	parts->tm_mday = read_digits(reader, 1, 2, 31);
	take_one_of(reader, ",");
	expect_one_of(reader, " -");
	if (parts->tm_mon < 0) {
		parts->tm_mon = take_month(reader);
		expect_one_of(reader, " -");
	}
	parts->tm_year = read_digits(reader, 4, 4, 9999) - 1900;
}

static void read_numbered_date(struct reader *reader, struct tm *parts)
{
	parts->tm_year = read_digits(reader, 4, 4, 9999) - 1900;

	size_t fewest = take_one_of(reader, "-/.") ? 1 : 2;

	parts->tm_mon = read_digits(reader, fewest, 2, 12) - 1;
	if (fewest == 1)
		expect_one_of(reader, "-/.");
	parts->tm_mday = read_digits(reader, fewest, 2, 31);
}

static int64_t read_date_ms(struct reader *reader)
{
	struct tm parts = {0};
	uint64_t year;

	if (slice_to_u64(slice_prefix(reader->rest, 4), &year))
		read_numbered_date(reader, &parts);
	else
		read_worded_date(reader, &parts);

	int month = parts.tm_mon;
	int64_t seconds = timegm(&parts);

	/* timegm() carries a day that does not exist into another month. */
	if (parts.tm_mon != month)
		reader_fail(reader);
	return seconds * 1000;
}

static int64_t read_time_of_day_ms(struct reader *reader)
{
	int64_t ms = read_digits(reader, 1, 2, 23) * INT64_C(3600000);
	bool has_colons = take_one_of(reader, ":");

	ms += read_digits(reader, 2, 2, 59) * INT64_C(60000);
	if (!has_colons || take_one_of(reader, ":"))
		ms += read_digits(reader, has_colons ? 2 : 0, 2, 60) * INT64_C(1000);
	if (take_one_of(reader, ".,"))
		for (int64_t weight = 100;
		     reader_has_more(reader) && isdigit((uint8_t)reader->rest.data[0]);
		     weight /= 10)
			ms += read_digits(reader, 1, 1, 9) * weight;
	return ms;
}

static int64_t read_zone_ms(struct reader *reader)
{
	take_one_of(reader, " ");
	if (take_one_of(reader, "Zz") ||
	    take_name(reader, (const char *const[]){"UTC", "GMT", NULL}) >= 0)
		return 0;
	bool west = take_one_of(reader, "-");

	if (!west)
		expect_one_of(reader, "+");
	int64_t minutes = read_digits(reader, 2, 2, 23) * INT64_C(60);

	if (take_one_of(reader, ":") || reader_has_more(reader))
		minutes += read_digits(reader, 2, 2, 59);
	return (west ? -minutes : minutes) * 60000;
}

bool timestamp_parse(struct slice text, int64_t *ms)
{
	struct reader reader = reader_of(slice_trim(text));

	*ms = read_date_ms(&reader);
	if (take_one_of(&reader, "Tt ")) {
		*ms += read_time_of_day_ms(&reader);
		*ms -= read_zone_ms(&reader);
	}
	return !reader.failed && !reader_has_more(&reader);
}
