/*
 * A progress bar on standard error, drawn only if that is a terminal. Main thread. Initialise it
 * with only `label` set.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct progress {
	const char *label;
	int64_t shown_ms;
};

/* Whether standard error is a terminal. */
bool progress_is_wanted(void);

/* Redraws the bar, at most ten times a second. With a `total` of 0, only the count is shown. */
void progress_show(struct progress *progress, uint64_t done, uint64_t total);

/* Erases the bar, so that the next output starts on a clean line. */
void progress_end(struct progress *progress);
