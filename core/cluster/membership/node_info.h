/*
 * What a node publishes about itself in its lease row. Any thread.
 * The encoding is stored, and nodes of other versions read it.
 */
#pragma once

#include "base/buffer.h"

/* Borrows its slices. An address at which the node does not listen is empty. */
struct node_info {
	struct slice address; /* for links from other nodes */
	struct slice messaging;
	struct slice messaging_tls;
	struct slice console; /* a URL */
	struct slice version;
	int64_t started_ms;
	int64_t lease_ms; /* the node stops serving before this has passed since its last renewal */
};

void node_info_encode(const struct node_info *info, struct buffer *out);
struct node_info node_info_decode(struct slice bytes);
