#pragma once

#include <stdint.h>

/* A number below `sides`. The same seed gives the same numbers. */
uint64_t dice_roll(uint64_t *seed, uint64_t sides);
