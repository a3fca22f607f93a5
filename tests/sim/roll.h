/*
 * A simulation's random choices, which all come from its seed.
 */
#pragma once

#include "support/dice.h"

/* A number below `sides`. */
static inline unsigned roll(uint64_t *dice, unsigned sides)
{
	return (unsigned)dice_roll(dice, sides);
}
