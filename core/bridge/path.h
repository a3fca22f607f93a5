/*
 * Loop detection for bridges. Any thread.
 *
 * A message carries a list of the destinations that it has left over a bridge, as fingerprints. It
 * crosses no bridge whose source or target is on that list.
 */
#pragma once

#include "base/buffer.h"

#define PATH_PROPERTY "PenstockBridgePath"

struct stamp {
	char text[sizeof("0123456789abcdef")];
};

/* `broker` is the identity of a Penstock broker, or the address of any other. */
struct stamp stamp_of(struct slice broker, bool is_topic, struct slice name);

bool path_loops(struct slice path, const struct stamp *source, const struct stamp *target);

/* Appends `visited` to `out`, followed by the fingerprint `source`. */
void path_extend(struct buffer *out, struct slice path, const struct stamp *source);
