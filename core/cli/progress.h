/*
 * A progress bar on standard error, if that is a terminal. Start with only `label` set.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct progress {
	const char *label;
	int64_t shown_ms;
};

/* Whether anyone could see one. */
bool progress_is_wanted(void);

/* A total of 0 is unknown. It draws at most ten times a second. */
void progress_show(struct progress *progress, uint64_t done, uint64_t total);

/* Wipes it, so that the next line starts clean. */
void progress_end(struct progress *progress);
