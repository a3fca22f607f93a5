/*
 * Ends a simulation that has found a fault, and says how to replay it.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/memory.h"

PRINTF_LIKE(1) _Noreturn void sim_fail(const char *format, ...);

#define expect(condition, ...) ((condition) ? (void)0 : sim_fail(__VA_ARGS__))

/* Sets the command that is printed if the run fails a check, an assertion or a sanitizer. */
PRINTF_LIKE(1) void sim_set_replay(const char *format, ...);

void sim_set_tracing(bool is_on);

/* From now on, each traced step begins with this time. */
void sim_set_trace_time(int64_t now_ms);

/* Prints one step of the run, if tracing is on. */
PRINTF_LIKE(1) void sim_trace(const char *format, ...);
