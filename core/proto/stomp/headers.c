/*
 * Reads the typed values of a frame's headers. Loop thread.
 */

#include <ctype.h>
#include <inttypes.h>

#include "base/text.h"
#include "format/quantity.h"
#include "proto/stomp/client.h"
#include "proto/stomp/stomp.h"

bool stomp_require_header(const struct stomp_frame *frame, const char *name, struct slice *value,
			  struct status *status)
{
	*value = stomp_header(frame, name);
	return value->length ||
	       status_fail(status, STATUS_INVALID, "%s lacks the header \"%s\"; add it.",
			   stomp_command_names[frame->command], name);
}

bool stomp_read_number(const struct stomp_frame *frame, const char *name, int64_t lowest,
		       int64_t highest, int64_t *number, struct status *status)
{
	struct slice text = stomp_header(frame, name);

	if (!text.data ||
	    (slice_to_i64(slice_trim(text), number) && *number >= lowest && *number <= highest))
		return true;
	return status_fail(status, STATUS_INVALID,
			   "%s is \"%.*s\"; give a whole number from %" PRId64 " to %" PRId64 ".",
			   name, SLICE_ARGS(text_excerpt(text)), lowest, highest);
}

bool stomp_read_bool(const struct stomp_frame *frame, const char *name, bool *value,
		     struct status *status)
{
	struct slice text = stomp_header(frame, name);

	return !text.data || quantity_read_bool(slice_trim(text), value) ||
	       status_fail(status, STATUS_INVALID, "%s is \"%.*s\"; give true or false.", name,
			   SLICE_ARGS(text_excerpt(text)));
}

bool stomp_check_idiom(const char *place, struct stomp_header header, struct status *status)
{
	struct slice value = text_excerpt(slice_trim(header.value));
	struct buffer line = {0};

	buffer_add(&line, header.name);
	buffer_add_byte(&line, ':');
	for (size_t i = 0; i < value.length; i++)
		buffer_add_byte(&line, (uint8_t)tolower((uint8_t)value.data[i]));

	const struct idiom *row = idiom_find(&stomp_idioms, place, buffer_slice(&line));
	bool depends_on_value = row && strchr(row->name, ':');
	bool allowed = idiom_check(&stomp_idioms, place,
				   depends_on_value ? buffer_slice(&line) : header.name, status);

	buffer_free(&line);
	return allowed;
}
