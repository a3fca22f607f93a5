/*
 * Finds how much memory this process may use. Any thread that may block.
 */
#pragma once

#include <stdint.h>

/*
 * Returns the least of the machine's memory and the limits of the process's cgroup and its
 * ancestors.
 */
uint64_t memory_cap_bytes(void);
