/*
 * Keeps the trace, the trash and retention within their bounds. Loop thread.
 *
 * What has reached its age is deleted. When a part is too large, or the disk is nearly at one of
 * its limits, the oldest gives way early. So that no send is held meanwhile, the limits on the disk
 * do not count what can give way.
 */
#pragma once

#include "broker/archive/archive.h"

enum history_part {
	HISTORY_TRASH = POOL_TRASH,
	HISTORY_RETENTION = POOL_RETENTION,
	HISTORY_TRACE,
	HISTORY_PART_COUNT,
};

extern const char *const history_part_names[];

/* One part's figures on this node. The trace counts on the owner of the main slot. */
struct history_usage {
	uint64_t bytes;
	uint64_t dropped_bytes; /* that gave way early, since the start */
	int64_t gave_way_ms;    /* when some last did, or 0 */
	int64_t for_disk_ms; /* when some last did for the disk, and not for the part's own bound */
};

void pruning_init(struct broker *broker);
void pruning_free(struct broker *broker);

/* Reviews the bounds now, and from then on every second. */
void pruning_wake(struct broker *broker);

struct history_usage pruning_usage(const struct broker *broker, enum history_part part);

/* An estimate of the room that would be free if all three parts gave way. */
uint64_t pruning_reclaimable_bytes(const struct broker *broker);
