/*
 * Follows the frames that Proton writes, for the numbers that it does not expose. One thread at a
 * time. With them, the engine can write a `flow` that Proton has no call for.
 */
#pragma once

#include "base/array.h"
#include "base/buffer.h"

/* How our frames name a link. */
struct link_handle {
	uint16_t channel;
	uint32_t handle;
};

/* Starts zeroed. */
struct output_tracker {
	struct buffer head; /* the start of a frame, until enough of it has been written */
	size_t skip_bytes;  /* the rest of a frame whose start has been read */
	ARRAY_OF(uint32_t) next_outgoing_ids; /* by channel */
	struct link_handle last_attached;
};

/* Call with all output, in order. It may be cut anywhere. */
void output_tracker_feed(struct output_tracker *tracker, struct slice bytes);
void output_tracker_free(struct output_tracker *tracker);
