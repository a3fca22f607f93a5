/*
 * Logs an event that clients can cause at any rate, without letting it fill the log. Loop thread.
 * The first is logged at once. Those that follow within a minute become one line at its end.
 */
#pragma once

#include "base/buffer.h"
#include "base/log.h"
#include "broker/scheduler.h"

struct broker;

/* Starts zeroed. */
struct log_throttle {
	struct broker *broker; /* NULL unless it is withholding lines */
	struct task end_interval;
	enum log_level level;
	uint64_t withheld;
	struct buffer first_withheld;
};

PRINTF_LIKE(4)
void log_throttled(struct broker *broker, struct log_throttle *throttle, enum log_level level,
		   const char *format, ...);

/* Logs what it has withheld, and leaves it as new. */
void log_throttle_flush(struct log_throttle *throttle);
