#include "admin/convert/placeholders.h"

#include "base/limits.h"
#include "base/text.h"

enum {
	MAX_DEPTH = 16,
	MAX_SPENT_BYTES = 8 * LIMIT_CONVERTED_BYTES,
};

struct resolution {
	struct placeholders *placeholders;
	struct status *status;
	unsigned depth;
};

/* The index of the first `wanted` that is outside nested braces, or the text's length. */
static size_t find_unnested(struct slice text, char wanted)
{
	size_t index = 0;

	for (long depth = 0; index < text.length && (depth || text.data[index] != wanted); index++)
		depth += (text.data[index] == '{') - (text.data[index] == '}');
	return index;
}

static const char *value_of(const struct placeholders *placeholders, const char *name)
{
	const char *value = json_string_value(json_object_get(placeholders->values, name));

	return value || !placeholders->lookup ? value : placeholders->lookup(name);
}

static bool resolve(struct resolution resolution, struct slice text, struct buffer *out);

/* `inside` is what stands between the braces. */
// NOLINTNEXTLINE(misc-no-recursion): MAX_DEPTH bounds it
static bool substitute(struct resolution resolution, struct slice inside, struct buffer *out)
{
	size_t colon = find_unnested(inside, ':');
	struct buffer name = {0};
	bool resolved = resolve(resolution, slice_prefix(inside, colon), &name);
	const char *value = value_of(resolution.placeholders, buffer_string(&name));
	struct slice shown = text_excerpt(slice_prefix(inside, colon));

	if (resolved && (value || colon < inside.length))
		resolved = resolve(resolution,
				   value ? slice_of(value) : slice_skip(inside, colon + 1), out);
	else if (resolved)
		resolved =
			status_fail(resolution.status, STATUS_NOT_FOUND,
				    "The placeholder \"%.*s\" has no value; give a property file "
				    "that sets it, and convert again.",
				    SLICE_ARGS(shown));
	buffer_free(&name);
	return resolved;
}

// NOLINTNEXTLINE(misc-no-recursion): MAX_DEPTH bounds it
static bool resolve(struct resolution resolution, struct slice text, struct buffer *out)
{
	resolution.placeholders->spent_bytes += text.length + 1;
	if (++resolution.depth > MAX_DEPTH ||
	    resolution.placeholders->spent_bytes > MAX_SPENT_BYTES)
		return status_fail(resolution.status, STATUS_TOO_LARGE,
				   "The placeholders refer to themselves, or expand to too much "
				   "text; write the value in place.");
	while (text.length) {
		if (!slice_take_prefix(&text, "${")) {
			buffer_add(out, slice_prefix(text, 1));
			text = slice_skip(text, 1);
			continue;
		}
		size_t end = find_unnested(text, '}');

		if (end == text.length) {
			buffer_printf(out, "${%.*s", SLICE_ARGS(text));
			break;
		}
		if (!substitute(resolution, slice_prefix(text, end), out))
			return false;
		text = slice_skip(text, end + 1);
	}
	return true;
}

bool placeholders_resolve(struct placeholders *placeholders, struct slice text, struct buffer *out,
			  struct status *status)
{
	if (!resolve((struct resolution){.placeholders = placeholders, .status = status}, text,
		     out))
		return false;
	if (slice_contains(buffer_slice(out), SLICE("#{")) && slice_has(buffer_slice(out), '}'))
		return status_fail(status, STATUS_UNSUPPORTED,
				   "Spring's expressions are not evaluated; write the value in "
				   "place, and convert again.");
	return text_is_utf8(buffer_slice(out)) ||
	       status_fail(status, STATUS_INVALID,
			   "A placeholder's value is not UTF-8; set it in a property file.");
}
