/*
 * The server's side of the WebSocket opening handshake (RFC 6455, section 4). Any thread. A request
 * may take at most LIMIT_HANDSHAKE_BYTES.
 */
#pragma once

#include "base/buffer.h"

struct upgrade {
	size_t used_bytes;   /* 0 if the request is incomplete */
	/* The Origin header; NULL data if the client is not a browser. */
	struct slice origin;
	const char *refusal; /* the reason to log if the handshake failed, or NULL */
};

/* Parses the request and, once it is complete, appends the 101 or error response to `out`. */
struct upgrade upgrade_answer(struct slice input, struct buffer *out);
