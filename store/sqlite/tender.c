#include "store/sqlite/tender.h"

#include <stdatomic.h>

#include "base/limits.h"
#include "os/clock.h"
#include "os/worker.h"

enum {
	/* A segment is sealed at one tick and folded at the next, unless it fills sooner. */
	TICK_MS = 500,
	/* Less than this is kept for the next messages. */
	SPARE_BYTES = 4 * MIB,
	/* With more changes than this in a tick, the store has better things to do than shrink. */
	BUSY_CHANGES = 1000,
};

struct tender {
	struct intake *intake;
	struct worker *worker;
	atomic_bool urged;
	bool working; /* the loop's; while it is set, the rest is the worker's */

	struct link step;
	int64_t tick_ms;
	uint64_t changes_at_tick;
	bool quiet;
};

static void take_step(void *context, struct list *steps)
{
	struct tender *tender = context;
	struct intake *intake = tender->intake;
	struct intake_state state;

	(void)steps;
	intake_look(intake, &state, NULL);

	bool has_spare = state.spare_bytes > SPARE_BYTES;
	bool shrinks = tender->urged || (has_spare && tender->quiet);

	if (intake_await_pressure(intake, shrinks ? 0 : tender->tick_ms)) {
		intake_fold(intake);
		tender->quiet = false;
	} else if (clock_steady_ms() >= tender->tick_ms) {
		intake_fold(intake);
		intake_seal(intake);
		tender->quiet = state.changes - tender->changes_at_tick < BUSY_CHANGES;
		tender->changes_at_tick = state.changes;
		tender->tick_ms = clock_steady_ms() + TICK_MS;
	} else if (shrinks) {
		if (!has_spare)
			tender->urged = false;
		intake_shrink(intake);
	}
}

struct tender *tender_start(struct intake *intake, int wake_fd, struct status *status)
{
	struct tender *tender = NEW(struct tender);
	struct worker_spec spec = {"store tender", wake_fd, false, take_step, tender};

	tender->intake = intake;
	tender->worker = worker_start(&spec, status);
	if (tender->worker)
		return tender;
	free(tender);
	return NULL;
}

void tender_stop(struct tender *tender)
{
	struct list done;

	if (!tender)
		return;
	list_init(&done);
	intake_nudge(tender->intake);
	worker_stop(tender->worker, &done);
	free(tender);
}

static void set_going(struct tender *tender)
{
	if (!tender->working)
		worker_submit(tender->worker, &tender->step);
	tender->working = true;
}

void tender_poll(struct tender *tender, const struct intake_state *state)
{
	struct list done;

	list_init(&done);
	worker_collect(tender->worker, &done);
	if (!list_empty(&done)) {
		link_remove(&tender->step);
		tender->working = false;
	}
	if (state->unfolded || state->spare_bytes > SPARE_BYTES || tender->urged)
		set_going(tender);
}

void tender_urge(struct tender *tender)
{
	tender->urged = true;
	set_going(tender);
}
