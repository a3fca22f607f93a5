/*
 * What a bridge has done with messages so far. Loop thread. The counts are stored in the same batch
 * as the messages that they count, so they are exact after a crash, and on another node.
 */
#pragma once

#include "broker/runtime/journal.h"

struct bridge_totals {
	uint64_t carried;
	uint64_t repeats;
	uint64_t loops;
	uint64_t dead_lettered;
	uint64_t unrouted; /* of those carried: pulled into a topic where nothing took them */
};

void bridge_totals_save(const struct bridge_totals *totals, struct journal *journal,
			uint64_t bridge_id);

/* Reads a RECORD_BRIDGE_TOTALS. False on damage. */
bool bridge_totals_restore(struct bridge_totals *totals, const struct record *record);
