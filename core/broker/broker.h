/*
 * The broker: all of its state, and the turn that drives it. Loop thread.
 *
 * Nothing in core/broker does I/O or reads a clock. The owner tells it the time, passes on what
 * sessions and operators ask, polls the store, and calls broker_run() at the end of each turn.
 */
#pragma once

#include "broker/runtime/broker_state.h"

/* Starts loading from the store. Turn the loop until the phase changes. */
struct broker *broker_create(const struct broker_options *options, struct store_port *store,
			     struct log *log, struct instant now);

void broker_set_time(struct broker *broker, struct instant now);
void broker_set_options(struct broker *broker, const struct broker_options *options);

/* Hands what has changed to the store. Only between calls, as at the end of a turn. */
void broker_close_batch(struct broker *broker);

/* Does a turn's work, and hands what changed to the store. */
void broker_run(struct broker *broker);

/* When, by the steady clock, broker_run() is next needed: now, later, or NEVER_MS. */
int64_t broker_next_ms(const struct broker *broker);

/* Nothing is left to run, and the store owes nothing. */
bool broker_is_idle(const struct broker *broker);

/* Ends every session, blaming no message, and suspends jobs. Turn the loop until it is idle. */
void broker_stop(struct broker *broker);

/* Every session must be freed, and the store must owe nothing. */
void broker_free(struct broker *broker);
