/*
 * A bridge's message counters. Loop thread. They are stored in the same batch as the messages that
 * they count, so they are exact after a crash or a move to another node.
 */
#pragma once

#include "bridge/local_broker.h"

struct bridge_totals {
	uint64_t carried;
	uint64_t repeats;
	uint64_t loops;
	uint64_t dead_lettered;
	/* Carried into a topic where no subscription or queue took them. */
	uint64_t unrouted;
};

void bridge_totals_save(const struct bridge_totals *totals, struct broker *broker,
			uint64_t bridge_id);

/* Reads a RECORD_BRIDGE_TOTALS. False if it is damaged. */
bool bridge_totals_restore(struct bridge_totals *totals, const struct record *record);
