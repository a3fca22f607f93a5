/*
 * Sizes, durations and booleans as people type and read them. Any thread.
 */
#pragma once

#include "base/buffer.h"

/* Reads a size such as "4096", "64 KiB", "16m" or "1GB". Every unit is a power of 1024. */
bool quantity_read_bytes(struct slice text, int64_t *bytes);

/* Reads true, yes, on or 1, and false, no, off or 0, in any letter case. */
bool quantity_read_bool(struct slice text, bool *truth);

/* Appends the size in the largest unit that keeps it exact. */
void quantity_add_bytes(struct buffer *out, int64_t bytes);

/* Appends a duration such as "45 s", "3 min", "5 h" or "2 days", rounded down. */
void quantity_add_duration(struct buffer *out, int64_t ms);
