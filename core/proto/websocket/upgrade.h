/*
 * The server's side of the WebSocket opening handshake (RFC 6455, section 4). Any thread. A request
 * may take at most LIMIT_HANDSHAKE_BYTES.
 */
#pragma once

#include "base/buffer.h"
#include "proto/websocket/subprotocols.h"

#define HTTP_REFUSAL(status, text) \
	"HTTP/1.1 " status "\r\nConnection: close\r\nContent-Type: text/plain\r\n\r\n" text "\n"
#define NOT_THE_CONSOLE                                                                        \
	"This is Penstock's messaging port. The console is at the address in listen.http, on " \
	"port 9700 by default."

struct upgrade {
	size_t used_bytes; /* 0 if the request is incomplete */
	/* The Origin header; NULL data if the client is not a browser. */
	struct slice origin;
	const char *refusal; /* the reason to log if the handshake failed, or NULL */
	const struct subprotocol *subprotocol; /* the chosen row, if it succeeded */
};

/* Parses the request and, once it is complete, appends the 101 or error response to `out`. */
struct upgrade upgrade_respond(struct slice input, const struct subprotocol *subprotocols,
			       struct buffer *out);
