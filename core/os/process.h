/*
 * What the kernel reports of this process. Any thread.
 */
#pragma once

#include <stdint.h>

/* The resident set size, or 0 if it cannot be read. */
uint64_t process_resident_bytes(void);
