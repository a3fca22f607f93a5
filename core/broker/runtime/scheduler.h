/*
 * Runs the broker's tasks in short time slices, now or at a given time. Loop thread.
 * It reads no clock: `now_ms` is the steady time that the loop last set, and a time slice is
 * measured in units of work.
 */
#pragma once

#include "base/heap.h"
#include "base/list.h"
#include "format/timestamp.h"

enum {
	/* A unit is about one entry's worth of work, so a slice is well under a millisecond. */
	SLICE_UNITS = 512,
	TURN_UNITS = 4 * SLICE_UNITS,
};

/* Initialise with only `run` set. Wake-ups can be spurious, so `run` must check for work. */
struct task {
	/* Returns the units it used. It may wake itself again, or cancel and free itself. */
	size_t (*run)(struct task *task);
	struct link link;
	uint32_t timer;
	bool runnable;
};

struct scheduler {
	int64_t now_ms;
	struct list runnable;
	struct heap timers;
};

void scheduler_init(struct scheduler *scheduler, int64_t now_ms);
void scheduler_free(struct scheduler *scheduler);

void scheduler_wake(struct scheduler *scheduler, struct task *task);

/* Sets the task's timer, in place of any earlier one. */
void scheduler_wake_at(struct scheduler *scheduler, struct task *task, int64_t at_ms);

/* Puts the task in a list, to sleep until scheduler_wake_all() or any other wake. */
void scheduler_sleep_in(struct list *sleepers, struct task *task);
void scheduler_wake_all(struct scheduler *scheduler, struct list *sleepers);

void scheduler_cancel(struct scheduler *scheduler, struct task *task);

/* Runs due and woken tasks in turn, until none is left or a turn's units are used. */
void scheduler_run(struct scheduler *scheduler);

/* When scheduler_run() next has something to do: now, later, or NEVER_MS. */
int64_t scheduler_next_ms(const struct scheduler *scheduler);
