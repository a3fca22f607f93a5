/*
 * The longest recent turn of the event loop, which is how long any client may have had to wait.
 * Loop thread. A turn is remembered for between one and two periods, so that no scrape misses it.
 */
#pragma once

#include <stdint.h>

enum {
	TURN_TIMES_PERIOD_US = 60 * 1000 * 1000
};

/* Starts zeroed. */
struct turn_times {
	int64_t period; /* the number of the period in which the latest turn ended */
	int64_t longest_us;
	int64_t previous_longest_us; /* of the period before */
};

/* The times are those of the steady clock. */
void turn_times_add(struct turn_times *times, int64_t began_us, int64_t ended_us);

int64_t turn_times_longest_us(const struct turn_times *times);
