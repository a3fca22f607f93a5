/*
 * Stores the meters, so that charts survive a restart and move with a queue to another node. Loop
 * thread.
 *
 * Each meter is one record of about 10 KiB at most. Meters that have changed are saved every
 * `chart_save_ms`, a few at a time, at a stop, and before their slot moves. This adds nothing to
 * the cost of counting, and an idle destination writes nothing.
 */
#pragma once

#include "broker/ports/slots.h"
#include "broker/ports/store_port.h"
#include "broker/runtime/meter.h"
#include "broker/runtime/scheduler.h"

struct broker;

struct chart_store {
	struct task save;
	size_t next_index; /* in the registry's list, while a pass is under way */
	int64_t since_ms;  /* the steady time at which the charts begin */
};

/* Starts the periodic saving. Call once the broker has loaded. */
void chart_store_start(struct broker *broker);

/* Saves at once the meters of those slots, before another node takes them. */
void chart_store_save_slots(struct broker *broker, slot_set slots);

/* Saves every meter that has changed, and ends the periodic saving. */
void chart_store_stop(struct broker *broker);

/* Loads a RECORD_CHART or RECORD_BROKER_CHART. Call once the entries of `slots` are loaded. */
void chart_store_restore(struct broker *broker, const struct record *record, slot_set slots);

/* Deletes the stored meter of a queue or topic that is being deleted. */
void chart_store_delete(struct broker *broker, const struct meter *meter, uint64_t id);
