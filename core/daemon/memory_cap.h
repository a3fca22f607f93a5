/*
 * How much memory this process may use. Any thread that may block.
 */
#pragma once

#include <stdint.h>

/* The machine's memory, or the lowest limit of the process's control group and those above it. */
uint64_t memory_cap_bytes(void);
