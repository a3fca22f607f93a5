/*
 * Counts how often the runs meet each situation, so that a test can tell that a rule was exercised.
 * Each simulation lists its own situations, as X(CONSTANT, "text").
 */
#pragma once

#include <stdbool.h>

#define SITUATION_CONSTANT(constant, text) SITUATION_##constant,
#define SITUATION_TEXT(constant, text) text,

void coverage_count(unsigned situation, bool happened);

/* Prints a line for each situation, with its count and its text. The texts end with NULL. */
void coverage_print(const char *const *texts);
