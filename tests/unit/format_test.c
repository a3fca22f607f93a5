/* URLs and dates as people type them. */
#include "format/postgres_url.h"
#include "format/timestamp.h"
#include "format/url.h"
#include "support/unit.h"

TEST(a_url_is_split_without_changing_any_part)
{
	struct url url = url_split(SLICE("AMQP://me:a?b@[::1]:5/x/../@y?z"));

	assert_slice(url.scheme, "AMQP");
	assert_slice(url.login, "me:a?b");
	assert_slice(url.address, "[::1]:5");
	assert_slice(url.path, "/x/../@y?z");

	url = url_split(SLICE("host/a://b@c"));
	assert_null(url.scheme.data);
	assert_null(url.login.data);
	assert_slice(url.address, "host");
}

TEST(a_url_without_a_port_gets_the_default)
{
	static const char *const cases[][3] = {
		{"amqp://mq", "mq", "5672"},
		{"amqp://mq:1/", "mq", "1"},
		{"amqp://[::1]", "::1", "5672"},
		{"amqp://[fe80::1%eth0]:2", "fe80::1%eth0", "2"},
		/* A store that holds a bridge with such a URL has to open. */
		{"amqp://a,b?heartbeat=5", "a,b?heartbeat=5", "5672"},
	};
	struct endpoint endpoint;
	struct status status;

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		struct url url = url_split(slice_of(cases[i][0]));

		assert_true(url_endpoint(&url, "5672", &endpoint, &status));
		assert_string_equal(endpoint.host, cases[i][1]);
		assert_string_equal(endpoint.port, cases[i][2]);
	}
}

TEST(a_postgres_url_loses_its_schema_for_libpq_and_its_secrets_for_people)
{
	static const char *const cases[][3] = {
		{"postgres://u:a?b@h1,h2:5/db?schema=s&password=p",
		 "postgresql://u:a?b@h1,h2:5/db?password=p",
		 "postgres://u:***@h1,h2:5/db?schema=s&password=***"},
		{"postgresql://u@h", "postgresql://u@h", "postgresql://u@h"},
		{"postgresql://?host=/run", "postgresql://?host=/run", "postgresql://?host=/run"},
		{"postgresql://", "postgresql://", "postgresql://"},
	};
	struct postgres_url url;
	struct status status;

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		assert_true(postgres_url_parse(&url, slice_of(cases[i][0]), &status));
		assert_string_equal(buffer_string(&url.for_libpq), cases[i][1]);
		assert_string_equal(buffer_string(&url.shown), cases[i][2]);
		postgres_url_free(&url);
	}
}

TEST(each_date_format_gives_the_same_time)
{
	static const char *const spellings[] = {
		"2026/1/31 9:30 +0900",
		"2026.01.31 09:30:00,0004+09",
		"20260131T0030Z",
		"20260131T003000Z",
		"Sat, 31 Jan 2026 00:30:00 GMT",
		"saturday 31 january 2026 0:30 utc",
		"31-Jan-2026 00:30Z",
		"30 January 2026 19:00 -05:30",
		"Sat, Jan 31, 2026 00:30 UTC",
		"January 31, 2026 00:30 UTC",
		" Jan 31 2026 00:29:60Z ",
	};
	int64_t ms;

	for (size_t i = 0; i < COUNT_OF(spellings); i++) {
		assert_true(timestamp_parse(slice_of(spellings[i]), &ms));
		assert_int_equal(ms, INT64_C(1769819400000));
	}
}

TEST(the_usual_longer_abbreviations_are_read)
{
	static const char *const cases[][2] = {
		{"3 Sept 2026", "2026-09-03T00:00:00.000Z"},
		{"Thurs, Sept 3, 2026", "2026-09-03T00:00:00.000Z"},
		{"Thur 3 September 2026", "2026-09-03T00:00:00.000Z"},
		{"Thursday 3 Sep 2026", "2026-09-03T00:00:00.000Z"},
		{"Tues, 3 Feb 2026 09:30 GMT", "2026-02-03T09:30:00.000Z"},
	};
	int64_t ms;

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		assert_true(timestamp_parse(slice_of(cases[i][0]), &ms));
		assert_string_equal(timestamp_format(ms).text, cases[i][1]);
	}
}

TEST(an_ambiguous_or_impossible_time_is_refused)
{
	static const char *const spellings[] = {
		"",
		"01/02/03",
		"2026131",
		"2026- 1- 3",
		"2026-01-31T09: 30Z",
		"2026-01-31T 09:30Z",
		"2026-01-31T09:3Z",
		"3-Jan- 2026",
		"3 Jant 2026",
		"31 Jan 26",
		"Jan 2026",
		"2026-01-45",
		"2026-04-31",
		"2026-01-31T123Z",
		"2026-01-31T24:00Z",
		"2026-01-31T09:30.5Z",
		"2026-01-31T09:30:61Z",
		"2026-01-31T09:30+24:00",
		"2026-01-31 09:30 EST",
		"2026-01-31 09:30 GMT+9",
	};
	int64_t ms;

	for (size_t i = 0; i < COUNT_OF(spellings); i++)
		assert_false(timestamp_parse(slice_of(spellings[i]), &ms));
	assert_false(timestamp_parse(SLICE("2026-01-31\0T09:30Z"), &ms));
}
