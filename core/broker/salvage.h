/*
 * Repairs at the first start on a salvaged store, from which any row may be missing. Loop thread.
 * No surviving message is dropped, and the broker starts paused.
 */
#pragma once

#include "broker/queue/queue.h"

/* Creates the queue "salvaged.ID" for entries whose own queue was lost. */
struct queue *salvage_queue(struct broker *broker, uint64_t id);

void salvage_drop_record(struct broker *broker, const struct record *record);

/* Pauses the broker, and clears the store's salvage marker. */
void salvage_finish(struct broker *broker, uint64_t salvage_id);
