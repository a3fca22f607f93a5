/*
 * Ends a simulation that has found a fault, and says how to replay it.
 */
#pragma once

#include "base/memory.h"

PRINTF_LIKE(1) _Noreturn void sim_fail(const char *format, ...);

/* Prints a step, if a single run is being replayed. */
PRINTF_LIKE(1) void sim_trace(const char *format, ...);

#define expect(condition, ...) ((condition) ? (void)0 : sim_fail(__VA_ARGS__))
