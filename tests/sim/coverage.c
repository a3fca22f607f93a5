#include "sim/coverage.h"

#include <assert.h>
#include <inttypes.h>
#include <stdio.h>

enum {
	MAX_SITUATIONS = 96
};

static uint64_t counts[MAX_SITUATIONS];

void coverage_count(unsigned situation, bool happened)
{
	assert(situation < MAX_SITUATIONS);
	counts[situation] += happened;
}

void coverage_print(const char *const *texts)
{
	for (unsigned situation = 0; texts[situation]; situation++)
		printf("%" PRIu64 " %s\n", counts[situation], texts[situation]);
}
