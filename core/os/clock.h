/*
 * The system's clocks. Any thread. Not for core/broker, which is told the time.
 */
#pragma once

#include <stdint.h>

/* Milliseconds since 1970. Can jump. */
int64_t clock_wall_ms(void);

/* Milliseconds since some start. Never jumps, so it serves for time-outs. */
int64_t clock_steady_ms(void);
int64_t clock_steady_us(void);
