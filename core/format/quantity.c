#include "format/quantity.h"

#include <ctype.h>
#include <inttypes.h>

#include "format/keywords.h"

/* One row for each power of 1024. */
static const char *const units[][4] = {
	{"B", "", "bytes"}, {"KiB", "K", "KB"}, {"MiB", "M", "MB"},
	{"GiB", "G", "GB"}, {"TiB", "T", "TB"},
};

bool quantity_read_bytes(struct slice text, int64_t *bytes)
{
	size_t digits = 0;
	int64_t count;

	while (digits < text.length && isdigit((uint8_t)text.data[digits]))
		digits++;
	if (!slice_to_i64(slice_prefix(text, digits), &count))
		return false;
	for (size_t power = 0; power < COUNT_OF(units); power++)
		if (keywords_find(units[power], slice_trim(slice_skip(text, digits))) >= 0)
			return !__builtin_mul_overflow(count, INT64_C(1) << (10 * power), bytes);
	return false;
}

bool quantity_read_bool(struct slice text, bool *truth)
{
	static const char *const words[] = {"false", "true", "no", "yes", "off",
					    "on",    "0",    "1",  NULL};
	int index = keywords_find(words, text);

	*truth = index % 2 == 1;
	return index >= 0;
}

void quantity_add_bytes(struct buffer *out, int64_t bytes)
{
	size_t power = 0;

	for (; bytes && bytes % 1024 == 0 && power + 1 < COUNT_OF(units); power++)
		bytes /= 1024;
	buffer_printf(out, "%" PRId64 " %s", bytes, units[power][0]);
}

void quantity_add_duration(struct buffer *out, int64_t ms)
{
	int64_t seconds = MAX(ms, 0) / 1000;

	if (seconds < 120)
		buffer_printf(out, "%" PRId64 " s", seconds);
	else if (seconds < 2 * 3600)
		buffer_printf(out, "%" PRId64 " min", seconds / 60);
	else if (seconds < 48 * 3600)
		buffer_printf(out, "%" PRId64 " h", seconds / 3600);
	else
		buffer_printf(out, "%" PRId64 " days", seconds / 86400);
}
