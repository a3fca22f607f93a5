/*
 * A thread that does blocking work for the event loop. Call its functions on the loop thread.
 *
 * The loop submits items, the worker handles them in order, and the loop collects them. The worker
 * owns an item from submission to collection, so neither side needs a lock of its own.
 */
#pragma once

#include "base/list.h"
#include "base/status.h"

struct worker_spec {
	const char *name;   /* of the thread; at most 15 bytes */
	int wake_fd;        /* an eventfd, signalled whenever items are ready to collect */
	bool takes_batches; /* `work` gets all waiting items at once, not one at a time */
	/* Runs on the worker's thread, and must leave the items in the list. */
	void (*work)(void *context, struct list *items);
	void *context;
};

/* NULL if the thread cannot be started. */
struct worker *worker_start(const struct worker_spec *spec, struct status *status);

void worker_submit(struct worker *worker, struct link *item);

/* Moves the items that have been handled to the end of `done`. */
void worker_collect(struct worker *worker, struct list *done);

/*
 * The steady time since which the worker has had items without finishing any, or INT64_MAX if it is
 * idle.
 */
int64_t worker_busy_since_ms(const struct worker *worker);

/*
 * Waits until all items are handled, moves them to `done`, and frees the worker, which may be NULL.
 */
void worker_stop(struct worker *worker, struct list *done);
