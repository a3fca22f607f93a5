#include "base/status.h"

#include <assert.h>
#include <stdarg.h>
#include <string.h>

#include "base/slice.h"

#define DESCRIPTION(constant, code, http, meaning) [STATUS_##constant] = {code, http, meaning},
static const struct status_description descriptions[] = {STATUS_CODES(DESCRIPTION)};

void status_vset(struct status *status, enum status_code code, const char *format,
		 va_list arguments)
{
	status->code = code;
	status->position = 0;
	template_format(status->detail, sizeof(status->detail), &status->spans, format, arguments);
}

void status_set(struct status *status, enum status_code code, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	status_vset(status, code, format, arguments);
	va_end(arguments);
}

void status_prefix(struct status *status, const char *format, ...)
{
	struct status cause = *status;
	va_list arguments;

	va_start(arguments, format);
	template_format(status->detail, sizeof(status->detail), &status->spans, format, arguments);
	va_end(arguments);

	size_t length = strlen(status->detail);
	struct slice rest = slice_prefix(slice_of(cause.detail), STATUS_DETAIL_BYTES - length - 1);

	*slice_copy(status->detail + length, rest) = '\0';
	template_add_span(&status->spans, length, length + rest.length);
}

const struct status_description *status_describe(enum status_code code)
{
	assert(code > STATUS_OK && code < STATUS_CODE_COUNT);
	return &descriptions[code];
}
