/*
 * Keeps the meters in the store, so that charts outlast a restart and follow a queue to another
 * node. Loop thread.
 *
 * Each meter is one record of a few KiB at most. A meter that has counted since it was last saved
 * is saved every `chart_save_ms`, a few at a time, and when it is given up. Counting does nothing
 * more for it, and an idle destination writes nothing.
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

/* Call once the broker is loaded. */
void chart_store_start(struct broker *broker);

/* Saves at once the meters of those slots, before another node takes them. */
void chart_store_save_slots(struct broker *broker, slot_set slots);

/* Saves all that have changed, and ends the periodic saving. */
void chart_store_stop(struct broker *broker);

/* Takes a RECORD_CHART or RECORD_BROKER_CHART, once the entries of those slots are loaded. */
void chart_store_restore(struct broker *broker, const struct record *record, slot_set slots);

/* For the meter of the queue or topic with that id, which is being deleted. */
void chart_store_delete(struct broker *broker, const struct meter *meter, uint64_t id);
