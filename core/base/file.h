/*
 * Whole small files. Any thread that may block. Not for core/broker.
 */
#pragma once

#include "base/buffer.h"
#include "base/status.h"

/* Adds the file's bytes to `out`. The path "-" is standard input. */
bool file_read(const char *path, size_t max_bytes, struct buffer *out, struct status *status);

/* Writes and syncs a file that only its owner can read. */
bool file_write_private(const char *path, struct slice bytes, struct status *status);
