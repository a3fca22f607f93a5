#include "store/sqlite/log/checkpointer.h"

#include <stdatomic.h>

#include "base/limits.h"
#include "os/clock.h"
#include "os/worker.h"

enum {
	/* A segment is sealed at one tick and applied at the next, unless it fills sooner. */
	TICK_MS = 500,
	/* Free pages up to this size are kept for the next messages. */
	SPARE_BYTES = 4 * MIB,
	/* With this many changes in a tick the store is busy, and shrinks only on request. */
	BUSY_CHANGES = 1000,
};

struct checkpointer {
	struct commit_log *log;
	struct worker *worker;
	atomic_bool shrink_requested;
	bool working; /* the loop's own; while it is set, the members below belong to the worker */

	struct link step;
	int64_t tick_ms;
	uint64_t changes_at_tick;
	bool quiet;
};

static void take_step(void *context, struct list *steps)
{
	struct checkpointer *checkpointer = context;
	struct commit_log *log = checkpointer->log;
	struct commit_log_state state;

	(void)steps;
	commit_log_get_state(log, &state, NULL);

	bool has_spare = state.space.spare_bytes > SPARE_BYTES;
	bool shrinks = checkpointer->shrink_requested || (has_spare && checkpointer->quiet);

	if (commit_log_await_apply_due(log, shrinks ? 0 : checkpointer->tick_ms)) {
		commit_log_apply_sealed(log);
		checkpointer->quiet = false;
	} else if (clock_steady_ms() >= checkpointer->tick_ms) {
		commit_log_apply_sealed(log);
		commit_log_seal(log);
		checkpointer->quiet = state.changes - checkpointer->changes_at_tick < BUSY_CHANGES;
		checkpointer->changes_at_tick = state.changes;
		checkpointer->tick_ms = clock_steady_ms() + TICK_MS;
	} else if (shrinks) {
		if (!has_spare)
			checkpointer->shrink_requested = false;
		commit_log_shrink(log);
	}
}

struct checkpointer *checkpointer_start(struct commit_log *log, int wake_fd, struct status *status)
{
	struct checkpointer *checkpointer = NEW(struct checkpointer);
	struct worker_spec spec = {.name = "checkpointer",
				   .wake_fd = wake_fd,
				   .takes_batches = false,
				   .work = take_step,
				   .context = checkpointer};

	checkpointer->log = log;
	checkpointer->worker = worker_start(&spec, status);
	if (checkpointer->worker)
		return checkpointer;
	free(checkpointer);
	return NULL;
}

void checkpointer_stop(struct checkpointer *checkpointer)
{
	struct list done;

	if (!checkpointer)
		return;
	list_init(&done);
	commit_log_interrupt_wait(checkpointer->log);
	worker_stop(checkpointer->worker, &done);
	free(checkpointer);
}

static void submit_step(struct checkpointer *checkpointer)
{
	if (!checkpointer->working)
		worker_submit(checkpointer->worker, &checkpointer->step);
	checkpointer->working = true;
}

void checkpointer_poll(struct checkpointer *checkpointer, const struct commit_log_state *state)
{
	struct list done;

	list_init(&done);
	worker_collect(checkpointer->worker, &done);
	if (!list_empty(&done)) {
		link_remove(&checkpointer->step);
		checkpointer->working = false;
	}
	if (state->has_unapplied || state->space.spare_bytes > SPARE_BYTES ||
	    checkpointer->shrink_requested)
		submit_step(checkpointer);
}

void checkpointer_request_shrink(struct checkpointer *checkpointer)
{
	checkpointer->shrink_requested = true;
	submit_step(checkpointer);
}
