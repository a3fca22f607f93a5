/*
 * Sizes, durations and truth values as people type and read them. Any thread.
 */
#pragma once

#include "base/buffer.h"

/* "4096", "64 KiB", "16m", "1GB". Every unit is a power of 1024. */
bool quantity_read_bytes(struct slice text, int64_t *bytes);

/* true, yes, on and 1; false, no, off and 0. */
bool quantity_read_bool(struct slice text, bool *truth);

/* Adds the size in the largest unit that keeps it exact. */
void quantity_add_bytes(struct buffer *out, int64_t bytes);

/* Adds such as "45 s", "3 min", "5 h" or "2 days", rounded down. */
void quantity_add_duration(struct buffer *out, int64_t ms);
