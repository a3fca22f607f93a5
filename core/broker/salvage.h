/*
 * The first start on a salvaged store, from which any row may be missing. Loop thread.
 */
#pragma once

#include "broker/queue/queue.h"

/* Makes a queue for entries whose own is gone. */
struct queue *salvage_queue(struct broker *broker, uint64_t id);

void salvage_drop_record(struct broker *broker, const struct record *record);

/* Pauses the broker, and makes the store an ordinary one. */
void salvage_finish(struct broker *broker, uint64_t salvage_id);
