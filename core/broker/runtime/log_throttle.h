/*
 * Rate-limits the logging of an event that clients can cause at will. Loop thread.
 * In each minute, the first event about each of a few subjects is logged at once. The others are
 * summed up in one line at the end of the minute.
 */
#pragma once

#include "base/buffer.h"
#include "base/id_set.h"
#include "base/log.h"
#include "broker/runtime/scheduler.h"

struct broker;

/* Starts zeroed. */
struct log_throttle {
	struct broker *broker; /* NULL unless a minute is running */
	struct task end_interval;
	enum log_level level;
	id_set subjects; /* that have had a line in this minute */
	uint64_t withheld;
	struct buffer first_withheld;
};

/* `subject` is an id or a hash of what the line is about. */
PRINTF_LIKE(5)
void log_throttled(struct broker *broker, struct log_throttle *throttle, uint64_t subject,
		   enum log_level level, const char *format, ...);

/* Logs the summary of the withheld events, and resets the throttle. */
void log_throttle_flush(struct log_throttle *throttle);
