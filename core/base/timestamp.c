#include "base/timestamp.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>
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

static int read_digits(struct reader *reader, size_t count, uint64_t highest)
{
	uint64_t number = 0;

	if (slice_to_u64(reader_bytes(reader, count), &number) && number <= highest)
		return (int)number;
	reader_fail(reader);
	return 0;
}

static int64_t read_date_ms(struct reader *reader)
{
	struct tm parts = {.tm_year = read_digits(reader, 4, 9999) - 1900};

	expect_one_of(reader, "-/");
	parts.tm_mon = read_digits(reader, 2, 12) - 1;
	expect_one_of(reader, "-/");
	parts.tm_mday = read_digits(reader, 2, 31);

	int month = parts.tm_mon;
	int64_t seconds = timegm(&parts);

	/* timegm() carries a day that does not exist into another month. */
	if (parts.tm_mon != month)
		reader_fail(reader);
	return seconds * 1000;
}

static int64_t read_time_of_day_ms(struct reader *reader)
{
	int64_t ms = read_digits(reader, 2, 23) * INT64_C(3600000);

	expect_one_of(reader, ":");
	ms += read_digits(reader, 2, 59) * INT64_C(60000);
	if (take_one_of(reader, ":"))
		ms += read_digits(reader, 2, 60) * INT64_C(1000);
	if (take_one_of(reader, ".,"))
		for (int64_t weight = 100;
		     reader_has_more(reader) && isdigit((uint8_t)reader->rest.data[0]);
		     weight /= 10)
			ms += read_digits(reader, 1, 9) * weight;
	return ms;
}

static int64_t read_zone_ms(struct reader *reader)
{
	take_one_of(reader, " ");
	if (take_one_of(reader, "Zz") || slice_take_prefix(&reader->rest, "UTC"))
		return 0;
	bool west = take_one_of(reader, "-");

	if (!west)
		expect_one_of(reader, "+");
	int64_t minutes = read_digits(reader, 2, 23) * INT64_C(60);

	if (take_one_of(reader, ":") || reader_has_more(reader))
		minutes += read_digits(reader, 2, 59);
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
