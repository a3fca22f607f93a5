/*
 * A fast hash for long input, by xxHash. Any thread.
 * Its results are stored, so the algorithm must never change.
 */
#pragma once

#include "base/slice.h"

uint64_t quick_hash(struct slice bytes, uint64_t seed);
