/*
 * Times as text, to and from milliseconds since 1970. Any thread. Reads no clock.
 */
#pragma once

#include "base/slice.h"

#define SECOND_MS INT64_C(1000)
#define DAY_MS (INT64_C(24) * 60 * 60 * 1000)
#define NEVER_MS INT64_MAX
#define YEAR_MS (365 * DAY_MS)

/* The last millisecond of the year 9999: the latest time that RFC 3339 can spell. */
#define TIMESTAMP_MAX_MS INT64_C(253402300799999)

struct timestamp {
	char text[sizeof("2026-01-31T23:59:59.999Z")];
};

/* Formats as RFC 3339 in UTC. A time outside the years 1970 to 9999 is clamped to them. */
struct timestamp timestamp_format(int64_t ms);

/*
 * Reads RFC 3339 and its usual relaxations: a space for the T, slashes, dots or no separators in
 * the date, the month in English words, no seconds, an offset without its colon, or a date alone
 * (midnight UTC). False for what is ambiguous, such as 01/02/2026 or a time without a zone.
 */
bool timestamp_parse(struct slice text, int64_t *ms);
