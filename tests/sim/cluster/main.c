/*
 * The simulation of a cluster.
 *
 * cluster-simulation seeds FIRST COUNT
 *
 * A single run prints its steps. The output ends with the number of runs and their coverage.
 */
#include <inttypes.h>
#include <stdio.h>

#include "sim/cluster/sim.h"

int main(int argc, char **argv)
{
	uint64_t first;
	uint64_t count;

	if (argc != 4 || strcmp(argv[1], "seeds") != 0 ||
	    !slice_to_u64(slice_of(argv[2]), &first) || !slice_to_u64(slice_of(argv[3]), &count)) {
		fputs("Usage: cluster-simulation seeds FIRST COUNT\n", stderr);
		return 2;
	}
	sim_set_tracing(count == 1);
	for (uint64_t seed = first; seed < first + count; seed++) {
		sim_set_replay("cluster-simulation seeds %" PRIu64 " 1", seed);
		sim_run_cluster(seed);
	}
	printf("%" PRIu64 " seeds\n", count);
	coverage_print((const char *const[]){STORE_SITUATIONS(SITUATION_TEXT)
						     SITUATIONS(SITUATION_TEXT) NULL});
	return 0;
}
