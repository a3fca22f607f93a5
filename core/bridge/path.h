/*
 * Stops loops. Any thread.
 *
 * A message that crosses a bridge gets a stamp for the destination that it leaves. It crosses no
 * bridge that leads to, or again from, a destination whose stamp it has.
 */
#pragma once

#include "base/buffer.h"

#define PATH_PROPERTY "PenstockBridgePath"

struct stamp {
	char text[sizeof("0123456789abcdef")];
};

/* `broker` is a Penstock's identity, or another's address. */
struct stamp stamp_of(struct slice broker, bool is_topic, struct slice name);

bool path_loops(struct slice path, const struct stamp *source, const struct stamp *target);

/* Adds the path with one more stamp. */
void path_extend(struct buffer *out, struct slice path, const struct stamp *source);
