/* `inline` has the link-time optimiser copy the busiest of these into their callers. */
#include "base/slice.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

inline struct slice slice_of(const char *string)
{
	return (struct slice){string, string ? strlen(string) : 0};
}

inline struct slice slice_prefix(struct slice slice, size_t at_most)
{
	return (struct slice){slice.data, MIN(slice.length, at_most)};
}

inline struct slice slice_skip(struct slice slice, size_t at_most)
{
	size_t skipped = MIN(slice.length, at_most);

	return skipped ? (struct slice){slice.data + skipped, slice.length - skipped} : slice;
}

static bool is_blank(char byte)
{
	return byte == ' ' || byte == '\t' || byte == '\r' || byte == '\n';
}

struct slice slice_trim(struct slice slice)
{
	while (slice.length && is_blank(slice.data[0]))
		slice = slice_skip(slice, 1);
	while (slice.length && is_blank(slice.data[slice.length - 1]))
		slice.length--;
	return slice;
}

int slice_compare(struct slice a, struct slice b)
{
	int order = a.length && b.length ? memcmp(a.data, b.data, MIN(a.length, b.length)) : 0;

	return order ? order : (a.length > b.length) - (a.length < b.length);
}

inline bool slice_equal(struct slice a, struct slice b)
{
	return a.length == b.length && (!a.length || memcmp(a.data, b.data, a.length) == 0);
}

inline bool slice_is(struct slice slice, const char *string)
{
	return slice_equal(slice, slice_of(string));
}

bool slice_equal_any_case(struct slice a, struct slice b)
{
	return a.length == b.length && slice_contains_any_case(a, b);
}

bool slice_is_any_case(struct slice slice, const char *string)
{
	return slice_equal_any_case(slice, slice_of(string));
}

inline bool slice_has(struct slice slice, char byte)
{
	return slice.length && memchr(slice.data, byte, slice.length);
}

bool slice_contains(struct slice slice, struct slice part)
{
	return !part.length ||
	       (slice.length && memmem(slice.data, slice.length, part.data, part.length));
}

inline bool slice_take_prefix(struct slice *slice, const char *prefix)
{
	struct slice wanted = slice_of(prefix);

	if (!slice_equal(slice_prefix(*slice, wanted.length), wanted))
		return false;
	*slice = slice_skip(*slice, wanted.length);
	return true;
}

inline bool slice_cut(struct slice slice, char separator, struct slice *before, struct slice *after)
{
	const char *found = slice.length ? memchr(slice.data, separator, slice.length) : NULL;

	if (!found) {
		*before = slice;
		*after = (struct slice){0};
		return false;
	}
	*before = slice_prefix(slice, (size_t)(found - slice.data));
	*after = slice_skip(slice, before->length + 1);
	return true;
}

inline bool slice_next_part(struct slice *rest, char separator, struct slice *part)
{
	if (!rest->data)
		return false;
	slice_cut(*rest, separator, part, rest);
	return true;
}

bool slice_to_u64(struct slice slice, uint64_t *number)
{
	uint64_t value = 0;

	for (size_t i = 0; i < slice.length; i++) {
		unsigned digit = (unsigned)(slice.data[i] - '0');

		if (digit > 9 || __builtin_mul_overflow(value, 10, &value) ||
		    __builtin_add_overflow(value, digit, &value))
			return false;
	}
	*number = value;
	return slice.length > 0;
}

bool slice_to_i64(struct slice slice, int64_t *number)
{
	bool negative = slice_take_prefix(&slice, "-");
	uint64_t magnitude;

	if (!slice_to_u64(slice, &magnitude) || magnitude > (uint64_t)INT64_MAX + negative)
		return false;
	*number = (int64_t)(negative ? 0 - magnitude : magnitude);
	return true;
}

inline char *slice_copy(char *to, struct slice slice)
{
	if (slice.length)
		memcpy(to, slice.data, slice.length);
	return to + slice.length;
}

char *slice_to_string(struct slice slice)
{
	char *string = memory_allocate(slice.length + 1);

	*slice_copy(string, slice) = '\0';
	return string;
}

bool slice_fits(struct slice slice, struct slice pattern)
{
	size_t star = SIZE_MAX; /* the latest `*`, which takes one more byte at each mismatch */
	size_t after_star = 0;
	size_t wanted = 0;

	for (size_t at = 0; at < slice.length;) {
		if (wanted < pattern.length && pattern.data[wanted] == '*') {
			star = wanted++;
			after_star = at;
		} else if (wanted < pattern.length && pattern.data[wanted] == slice.data[at]) {
			wanted++;
			at++;
		} else if (star != SIZE_MAX) {
			wanted = star + 1;
			at = ++after_star;
		} else {
			return false;
		}
	}
	while (wanted < pattern.length && pattern.data[wanted] == '*')
		wanted++;
	return wanted == pattern.length;
}

uint64_t slice_hash(struct slice slice)
{
	uint64_t hash = UINT64_C(14695981039346656037);

	for (size_t i = 0; i < slice.length; i++)
		hash = (hash ^ (uint8_t)slice.data[i]) * UINT64_C(1099511628211);
	return hash;
}

bool slice_contains_any_case(struct slice slice, struct slice part)
{
	for (; slice.length >= part.length; slice = slice_skip(slice, 1)) {
		size_t same = 0;

		while (same < part.length &&
		       tolower((uint8_t)slice.data[same]) == tolower((uint8_t)part.data[same]))
			same++;
		if (same == part.length)
			return true;
	}
	return false;
}
