#include "format/base_path.h"

#include <ctype.h>

#include "base/text.h"

static bool is_segment(struct slice segment)
{
	for (size_t i = 0; i < segment.length; i++)
		if (!isalnum((uint8_t)segment.data[i]) &&
		    !slice_has(SLICE("-._~"), segment.data[i]))
			return false;
	return segment.length && !slice_is(segment, ".") && !slice_is(segment, "..");
}

bool base_path_parse(struct slice text, struct base_path *path)
{
	*path = (struct base_path){0};
	slice_take_prefix(&text, "/");
	if (text.length && text.data[text.length - 1] == '/')
		text.length--;
	if (!text.length)
		return true;
	if (text.length >= MAX_BASE_PATH_BYTES)
		return false;
	for (struct slice rest = text, segment; slice_next_part(&rest, '/', &segment);)
		if (!is_segment(segment))
			return false;
	slice_copy(slice_copy(path->text, SLICE("/")), text);
	return true;
}

bool base_path_check_setting(struct slice text, struct status *status)
{
	struct base_path path;

	if (!base_path_parse(text, &path))
		return status_fail(status, STATUS_INVALID,
				   "\"%.*s\" is no base path; write it like /mq, with at most %d "
				   "letters, digits and characters of -._~/.",
				   SLICE_ARGS(text_excerpt(text)), MAX_BASE_PATH_BYTES);
	if (slice_is(slice_of(path.text), "/api/v1") ||
	    slice_fits(slice_of(path.text), SLICE("/api/v1/*")))
		return status_fail(
			status, STATUS_INVALID,
			"The API itself is at /api/v1; choose another path, such as /mq.");
	return true;
}

struct base_path base_path_of_setting(const char *text)
{
	struct base_path path = {0};

	if (!slice_is_any_case(slice_of(text), "none"))
		base_path_parse(slice_of(text), &path);
	return path;
}
