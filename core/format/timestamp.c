#include "format/timestamp.h"

#include <ctype.h>
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define DIGITS "0123456789"

enum {
	MAX_TEXT_BYTES = 128,
	DAY_SECONDS = 24 * 60 * 60,
};

/*
 * A format for strptime(), which reads a number of any width. `digits`, unless it is 0, is how many
 * digits the text must start with. That keeps 01/02/03 and 2026131 from being read as dates.
 */
struct time_format {
	const char *format; /* NULL ends a list */
	size_t digits;
};

static const struct time_format year_first_dates[] = {
	{"%Y-%m-%d", 4}, {"%Y/%m/%d", 4}, {"%Y.%m.%d", 4}, {"%Y%m%d", 8}, {0},
};
static const struct time_format worded_dates[] = {
	{"%a, %d %b %Y", 0},  {"%a %d %b %Y", 0}, {"%d %b %Y", 0}, {"%d-%b-%Y", 0},
	{"%a, %b %d, %Y", 0}, {"%b %d, %Y", 0},   {"%b %d %Y", 0}, {0},
};
static const struct time_format times_with_seconds[] = {{"%H:%M:%S", 0}, {"%H%M%S", 6}, {0}};
static const struct time_format times_without_seconds[] = {{"%H:%M", 0}, {"%H%M", 4}, {0}};
static const struct time_format zones[] = {{" %z", 0}, {" UTC", 0}, {" GMT", 0}, {0}};

struct time_parser {
	const char *rest;
	locale_t locale; /* "C", so that the names of days and months are English */
	struct tm parts;
	int fraction_ms;
};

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

/* strptime() skips white space before any number, also where the format has none. */
static bool has_stray_space(const char *format, const char *text, const char *end)
{
	return !strchr(format, ' ') && text + strcspn(text, " \t\n\v\f\r") < end;
}

/* Consumes the first of the formats that matches. If none does, nothing changes. */
static bool take(struct time_parser *parser, const struct time_format *formats)
{
	for (; formats->format; formats++) {
		struct tm parts = parser->parts;
		const char *end = strptime_l(parser->rest, formats->format, &parts, parser->locale);

		if (end && !has_stray_space(formats->format, parser->rest, end) &&
		    (!formats->digits || strspn(parser->rest, DIGITS) == formats->digits)) {
			parser->rest = end;
			parser->parts = parts;
			return true;
		}
	}
	return false;
}

/* The century of "31 Jan 26" is ambiguous, so a worded date needs a year of four digits. */
static bool take_date(struct time_parser *parser)
{
	return take(parser, year_first_dates) ||
	       (take(parser, worded_dates) && parser->parts.tm_year + 1900 >= 1000);
}

/* strptime() has no conversion for a fraction of a second. */
static void take_fraction(struct time_parser *parser)
{
	if (*parser->rest != '.' && *parser->rest != ',')
		return;
	parser->rest++;
	for (int weight = 100; isdigit((uint8_t)*parser->rest); weight /= 10)
		parser->fraction_ms += (*parser->rest++ - '0') * weight;
}

static bool take_time_and_zone(struct time_parser *parser)
{
	if (*parser->rest != 'T' && *parser->rest != ' ')
		return false;
	parser->rest++;
	if (take(parser, times_with_seconds))
		take_fraction(parser);
	else if (!take(parser, times_without_seconds))
		return false;
	return take(parser, zones) && labs(parser->parts.tm_gmtoff) < DAY_SECONDS;
}

static bool convert_to_ms(const struct time_parser *parser, int64_t *ms)
{
	const struct tm *parts = &parser->parts;
	struct tm day = {
		.tm_year = parts->tm_year, .tm_mon = parts->tm_mon, .tm_mday = parts->tm_mday};
	int seconds = (parts->tm_hour * 60 + parts->tm_min) * 60 + parts->tm_sec;

	*ms = ((int64_t)timegm(&day) + seconds - parts->tm_gmtoff) * 1000 + parser->fraction_ms;
	/* timegm() carries a day that does not exist into the next month. %S takes up to 61. */
	return day.tm_mon == parts->tm_mon && parts->tm_sec <= 60;
}

/* strptime() knows a day or month only by its whole name, or by its first three letters. */
static void shorten_abbreviations(char *text)
{
	static const char *const abbreviations[] = {"SEPT", "TUES", "THUR", "THURS"};

	for (size_t i = 0; i < COUNT_OF(abbreviations); i++) {
		char *word = strstr(text, abbreviations[i]);
		size_t length = strlen(abbreviations[i]);

		if (word && !isalpha((uint8_t)word[length]))
			memmove(word + 3, word + length, strlen(word + length) + 1);
	}
}

/* strptime() would take the minutes of 09:3 as 03, though the text may have been cut short. */
static bool has_two_digits_after_each_colon(const char *text)
{
	while ((text = strchr(text, ':')))
		if (strspn(++text, DIGITS) != 2)
			return false;
	return true;
}

bool timestamp_parse(struct slice text, int64_t *ms)
{
	char upper[MAX_TEXT_BYTES + 1] = "";

	text = slice_trim(text);
	if (text.length > MAX_TEXT_BYTES || slice_has(text, '\0'))
		return false;
	struct time_parser parser = {
		.rest = upper, .locale = memory_require(newlocale(LC_ALL_MASK, "C", (locale_t)0))};

	for (size_t i = 0; i < text.length; i++)
		upper[i] = (char)toupper_l((uint8_t)text.data[i], parser.locale);
	shorten_abbreviations(upper);

	bool parsed = has_two_digits_after_each_colon(upper) && take_date(&parser) &&
		      (!*parser.rest || take_time_and_zone(&parser)) && !*parser.rest;

	freelocale(parser.locale);
	return parsed && convert_to_ms(&parser, ms);
}
