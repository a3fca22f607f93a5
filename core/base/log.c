#include "base/log.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/text.h"

enum {
	LINE_BYTES = 4096
};

const char *const log_level_names[] = {"error", "warning", "info", "debug", NULL};

void log_event(struct log *log, enum log_level level, const char *format, ...)
{
	if (level > log->level)
		return;
	struct buffer line = {0};
	char raw[LINE_BYTES];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(raw, sizeof(raw), format, arguments);
	va_end(arguments);

	text_add_printable(&line, slice_of(raw));
	log->write(log, level, buffer_slice(&line));
	buffer_free(&line);
}
