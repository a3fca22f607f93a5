/*
 * The log: one line for each event, handed to a sink that the owner supplies. Loop thread.
 * Control characters are spelled out, so a peer's text cannot forge a line.
 */
#pragma once

#include "base/slice.h"

enum log_level {
	LOG_ERROR,
	LOG_WARNING,
	LOG_INFO,
	LOG_DEBUG,
};

extern const char *const log_level_names[];

struct log {
	enum log_level level; /* the most detailed level that is written */
	void (*write)(struct log *log, enum log_level level, struct slice line);
};

PRINTF_LIKE(3) void log_event(struct log *log, enum log_level level, const char *format, ...);
