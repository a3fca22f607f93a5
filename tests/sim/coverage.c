#include "sim/coverage.h"

#include <inttypes.h>
#include <stdio.h>

static uint64_t counts[SITUATION_COUNT];

void coverage_count(enum situation situation, bool happened)
{
	counts[situation] += happened;
}

void coverage_print(void)
{
#define SITUATION_TEXT(constant, text) text,
	static const char *const texts[] = {SITUATIONS(SITUATION_TEXT)};
#undef SITUATION_TEXT

	for (enum situation situation = 0; situation < SITUATION_COUNT; situation++)
		printf("%" PRIu64 " %s\n", counts[situation], texts[situation]);
}
