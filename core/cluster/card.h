/*
 * What a node says of itself in its lease. Any thread.
 */
#pragma once

#include "base/buffer.h"

/* Borrows its slices. An address that it does not have is empty. */
struct card {
	struct slice address; /* for other nodes */
	struct slice messaging;
	struct slice messaging_tls;
	struct slice console; /* a URL */
	struct slice version;
	int64_t started_ms;
	int64_t lease_ms; /* it serves for less than this after it has renewed its lease */
};

void card_encode(const struct card *card, struct buffer *out);
struct card card_decode(struct slice bytes);
