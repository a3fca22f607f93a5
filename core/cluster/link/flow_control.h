/*
 * Flow control on the links between nodes. Any thread.
 *
 * A link as a whole never waits for a client, since a slow one would then hold up all the others.
 * Instead each pair of a proxy and a node session has a window of bytes in each direction. The
 * sender stops when its window is full. The receiver reopens it, in steps, as long as it can take
 * more itself: with FRAME_SEND_WINDOW for sends, and FRAME_DELIVERY_WINDOW for deliveries.
 */
#pragma once

#include "base/limits.h"
#include "cluster/link/frame.h"

enum {
	WINDOW_BYTES = 512 * KIB,
	WINDOW_STEP_BYTES = WINDOW_BYTES / 4,
	FRAME_OVERHEAD_BYTES = 128,
};

/* How much of a window a message's frame uses. Both ends of a link must compute the same. */
static inline size_t flow_control_cost(const struct frame *frame)
{
	return FRAME_OVERHEAD_BYTES + frame->head.length + frame->body.length;
}
