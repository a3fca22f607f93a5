/*
 * The system's clocks. Any thread. core/broker does not read them; its caller passes it the time.
 */
#pragma once

#include <stdint.h>

/* Milliseconds since 1970. This clock jumps when the system's time is set. */
int64_t clock_wall_ms(void);

/* The monotonic clock, from an arbitrary start. Use it for timeouts and durations. */
int64_t clock_steady_ms(void);
int64_t clock_steady_us(void);

/* How far the system's time zone is ahead of UTC at that time. */
int64_t clock_utc_offset_ms(int64_t wall_ms);
