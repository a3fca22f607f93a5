/*
 * A thread that does blocking work for the loop. Not for core/broker.
 *
 * Items go in from the loop, are handled in order and come back to the loop. An item belongs to
 * the worker in between, so neither side needs a lock of its own.
 */
#pragma once

#include "base/list.h"
#include "base/status.h"

struct worker_spec {
	const char *name;   /* of the thread; at most 15 bytes */
	int wake_fd;        /* an eventfd, written to whenever items come back */
	bool takes_batches; /* `work` gets all that is waiting, not one item at a time */
	void (*work)(void *context, struct list *items);
	void *context;
};

struct worker *worker_start(const struct worker_spec *spec, struct status *status);

void worker_submit(struct worker *worker, struct link *item);

/* Moves the items that have been handled to the end of `done`. */
void worker_collect(struct worker *worker, struct list *done);

/* The steady time since which it has had work and finished none, or INT64_MAX if it has none. */
int64_t worker_busy_since_ms(const struct worker *worker);

/* Handles what is still waiting, collects it and frees the worker, which may be NULL. */
void worker_stop(struct worker *worker, struct list *done);
