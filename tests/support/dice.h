/*
 * Seeded pseudo-random numbers, so that a failing test can be replayed. Any thread; all state is
 * the caller's seed.
 */
#pragma once

#include <stdint.h>

/* Returns a number below `sides`, and advances `*seed`. The same seed gives the same sequence. */
uint64_t dice_roll(uint64_t *seed, uint64_t sides);
