/*
 * The simulation of one broker.
 *
 * simulation seeds FIRST COUNT       runs those seeds on a disk in memory
 * simulation FAULT FIRST COUNT       runs each seed on SQLite repeatedly, failing the first call
 *                                    of that kind, then the second, and so on to the last
 * simulation FAULT SEED 1 CALL       replays one such run
 *
 * With --every=N before FAULT, only every Nth call fails, from one that the seed chooses.
 *
 * A single run prints its steps. The output ends with the number of runs and their coverage.
 */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "format/keywords.h"
#include "sim/faulty_vfs.h"
#include "sim/situations.h"
#include "sim/world.h"

enum {
	STEPS = 600,
	STEPS_ON_SQLITE = 300,
};

static const char *const kinds[] = {"power-cuts",  "writes", "reads", "syncs",
				    "allocations", "seeds",  NULL};

/* False if the run ended before the call that was to fail. */
static bool run(int kind, uint64_t seed, uint64_t call)
{
	if (kind == DISK_FAULT_COUNT) {
		sim_set_replay("simulation seeds %" PRIu64 " 1", seed);
		sim_run(seed, STEPS, memory_disk_create());
		return true;
	}
	sim_set_replay("simulation %s %" PRIu64 " 1 %" PRIu64, kinds[kind], seed, call);
	faulty_vfs_reset(seed, (enum disk_fault)kind, call);
	sim_run(seed, STEPS_ON_SQLITE, sqlite_disk_create(seed));
	return faulty_vfs_has_injected();
}

/* Removes a leading --every=N from the arguments. Returns N, 1 without one, or 0 if invalid. */
static uint64_t take_stride(int *argc, char ***argv)
{
	static const char option[] = "--every=";
	uint64_t stride = 0;

	if (*argc < 2 || strncmp((*argv)[1], option, strlen(option)) != 0)
		return 1;
	--*argc;
	++*argv;
	return slice_to_u64(slice_of(**argv + strlen(option)), &stride) ? stride : 0;
}

int main(int argc, char **argv)
{
	uint64_t stride = take_stride(&argc, &argv);
	int kind = argc > 3 ? keywords_find(kinds, slice_of(argv[1])) : -1;
	uint64_t numbers[3] = {0};
	uint64_t runs = 0;

	for (int i = 2; i < MIN(argc, 5); i++)
		if (!slice_to_u64(slice_of(argv[i]), &numbers[i - 2]))
			kind = -1;
	if (kind < 0 || !stride) {
		fputs("Usage: simulation [--every=N] "
		      "seeds|power-cuts|writes|reads|syncs|allocations "
		      "FIRST COUNT [CALL]\n",
		      stderr);
		return 2;
	}
	sim_set_tracing(numbers[2] || (kind == DISK_FAULT_COUNT && numbers[1] == 1));
	faulty_vfs_install();
	for (uint64_t seed = numbers[0]; seed < numbers[0] + numbers[1]; seed++) {
		if (numbers[2] || kind == DISK_FAULT_COUNT)
			runs += run(kind, seed, numbers[2]);
		else
			for (uint64_t call = 1 + seed % stride; run(kind, seed, call);
			     call += stride)
				runs++;
	}
	printf("%" PRIu64 " %s\n", runs, kinds[kind]);
	coverage_print((const char *const[]){STORE_SITUATIONS(SITUATION_TEXT)
						     SITUATIONS(SITUATION_TEXT) NULL});
	return 0;
}
