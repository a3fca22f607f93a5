/*
 * The HTTP request that opens a WebSocket. Any thread.
 */
#pragma once

#include "base/buffer.h"

struct upgrade {
	size_t used_bytes;   /* 0 if more are needed */
	struct slice origin; /* of the page that asks; the zero slice if it is no browser */
	const char *refusal; /* a sentence for the log, or NULL */
};

/* Adds the response to `out`, whether that is a refusal or not. */
struct upgrade upgrade_answer(struct slice input, struct buffer *out);
