/*
 * The broker as a whole: creates its layers, and runs one turn of them. Loop thread.
 *
 * Nothing in core/broker does I/O or reads a clock. The event loop sets the time, passes on the
 * requests of sessions and operators, polls the store, and calls broker_run() at the end of each
 * turn.
 */
#pragma once

#include "broker/runtime/broker_state.h"

/* Starts loading from the store. Run the loop until `phase` is no longer BROKER_LOADING. */
struct broker *broker_create(const struct broker_options *options, struct store_port *store,
			     struct log *log, struct instant now);

void broker_set_time(struct broker *broker, struct instant now);
void broker_set_options(struct broker *broker, const struct broker_options *options);

/*
 * Hands the open batch to the store. Call only between operations, or one would be split over two
 * commits.
 */
void broker_close_batch(struct broker *broker);

/* Runs the tasks that are due, and closes the batch. */
void broker_run(struct broker *broker);

/* The steady time at which broker_run() is next needed, or NEVER_MS. */
int64_t broker_next_ms(const struct broker *broker);

/* Whether no task is due, no read is outstanding, and every change is durable. */
bool broker_is_idle(const struct broker *broker);

/*
 * Terminates every session without counting a failure, and suspends jobs. Run the loop until the
 * broker is idle.
 */
void broker_stop(struct broker *broker);

/* Every session must have been freed, and every change must be durable. */
void broker_free(struct broker *broker);
