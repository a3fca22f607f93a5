/*
 * Times as text, to and from milliseconds since 1970. Any thread. Reads no clock.
 */
#pragma once

#include "base/slice.h"

#define DAY_MS (INT64_C(24) * 60 * 60 * 1000)
#define NEVER_MS INT64_MAX
#define YEAR_MS (365 * DAY_MS)

/* The last millisecond of the year 9999: the latest time that RFC 3339 can spell. */
#define TIMESTAMP_MAX_MS INT64_C(253402300799999)

struct timestamp {
	char text[sizeof("2026-01-31T23:59:59.999Z")];
};

/* RFC 3339 in UTC. Times outside 1970 to 9999 are shown as the nearer of those ends. */
struct timestamp timestamp_format(int64_t ms);

/*
 * RFC 3339, and its usual relaxations: a space for the T, other signs or none in the date, the
 * month in words, no seconds, an offset without its colon, or a date alone (midnight UTC). A time
 * of day without a zone is ambiguous, and so is 01/02/2026, so those are refused.
 */
bool timestamp_parse(struct slice text, int64_t *ms);
