/*
 * The simulation of one broker.
 *
 * simulation seeds FIRST COUNT       runs those seeds on a disk in memory
 * simulation FAULT FIRST COUNT       runs each seed on SQLite repeatedly, failing the first call
 *                                    of that kind, then the second, and so on to the last
 * simulation FAULT SEED 1 CALL       replays one such run
 *
 * A single run prints its steps. The output ends with the number of runs and their coverage.
 */
#include <inttypes.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#include "format/keywords.h"
#include "sim/coverage.h"
#include "sim/faulty_vfs.h"
#include "sim/world.h"

enum {
	STEPS = 600,
	STEPS_ON_SQLITE = 300,
};

static const char *const kinds[] = {"power-cuts",  "writes", "reads", "syncs",
				    "allocations", "seeds",  NULL};
static char replay[128];
static bool traces;

static void print_replay(int number)
{
	(void)number;
	(void)!write(STDERR_FILENO, replay, strlen(replay));
	_exit(EXIT_FAILURE);
}

void sim_fail(const char *format, ...)
{
	va_list arguments;

	fflush(stdout);
	va_start(arguments, format);
	vfprintf(stderr, format, arguments);
	va_end(arguments);
	abort();
}

void sim_trace(const char *format, ...)
{
	va_list arguments;

	if (!traces)
		return;
	va_start(arguments, format);
	vprintf(format, arguments);
	va_end(arguments);
	putchar('\n');
}

/* False if the run ended before the call that was to fail. */
static bool run(int kind, uint64_t seed, uint64_t call)
{
	if (kind == DISK_FAULT_COUNT) {
		snprintf(replay, sizeof(replay), "\nTo replay it: simulation seeds %" PRIu64 " 1\n",
			 seed);
		sim_run(seed, STEPS, memory_disk_create());
		return true;
	}
	snprintf(replay, sizeof(replay),
		 "\nTo replay it: simulation %s %" PRIu64 " 1 %" PRIu64 "\n", kinds[kind], seed,
		 call);
	faulty_vfs_reset(seed, (enum disk_fault)kind, call);
	sim_run(seed, STEPS_ON_SQLITE, sqlite_disk_create(seed));
	return faulty_vfs_has_injected();
}

int main(int argc, char **argv)
{
	int kind = argc > 3 ? keywords_find(kinds, slice_of(argv[1])) : -1;
	uint64_t numbers[3] = {0};
	uint64_t runs = 0;

	for (int i = 2; i < MIN(argc, 5); i++)
		if (!slice_to_u64(slice_of(argv[i]), &numbers[i - 2]))
			kind = -1;
	if (kind < 0) {
		fputs("Usage: simulation seeds|power-cuts|writes|reads|syncs|allocations FIRST "
		      "COUNT [CALL]\n",
		      stderr);
		return 2;
	}
	traces = numbers[2] || (kind == DISK_FAULT_COUNT && numbers[1] == 1);
	signal(SIGABRT, print_replay);
	faulty_vfs_install();
	for (uint64_t seed = numbers[0]; seed < numbers[0] + numbers[1]; seed++) {
		if (numbers[2] || kind == DISK_FAULT_COUNT)
			runs += run(kind, seed, numbers[2]);
		else
			for (uint64_t call = 1; run(kind, seed, call); call++)
				runs++;
	}
	printf("%" PRIu64 " %s\n", runs, kinds[kind]);
	coverage_print();
	return 0;
}

/* So that a sanitizer's finding comes with its seed too. */
const char *__asan_default_options(void);
const char *__ubsan_default_options(void);

const char *__asan_default_options(void)
{
	return "abort_on_error=1";
}

const char *__ubsan_default_options(void)
{
	return "abort_on_error=1";
}
