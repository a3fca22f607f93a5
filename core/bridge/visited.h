/*
 * Loop detection for bridges. Any thread.
 *
 * A message carries a list of the destinations that it has left over a bridge, as fingerprints. It
 * crosses no bridge whose source or target is on that list.
 */
#pragma once

#include "base/buffer.h"

#define VISITED_PROPERTY "PenstockBridgePath"

struct destination_fingerprint {
	char text[sizeof("0123456789abcdef")];
};

/* `broker` is the identity of a Penstock broker, or the address of any other. */
struct destination_fingerprint destination_fingerprint_of(struct slice broker, bool is_topic,
							  struct slice name);

bool visited_forms_loop(struct slice visited, const struct destination_fingerprint *source,
			const struct destination_fingerprint *target);

/* Appends `visited` to `out`, followed by the fingerprint `source`. */
void visited_append(struct buffer *out, struct slice visited,
		    const struct destination_fingerprint *source);
