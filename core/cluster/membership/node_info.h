/*
 * What a node says of itself in its lease. Any thread.
 */
#pragma once

#include "base/buffer.h"

/* Borrows its slices. An address that it does not have is empty. */
struct node_info {
	struct slice address; /* for other nodes */
	struct slice messaging;
	struct slice messaging_tls;
	struct slice console; /* a URL */
	struct slice version;
	int64_t started_ms;
	int64_t lease_ms; /* it serves for less than this after it has renewed its lease */
};

void node_info_encode(const struct node_info *card, struct buffer *out);
struct node_info node_info_decode(struct slice bytes);
