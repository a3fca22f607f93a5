/* The protocols that a WebSocket can carry. Any thread. */
#pragma once

#include "proto/protocol.h"

enum websocket_framing {
	/* Each STOMP frame is one message, as text if it can be. */
	FRAMING_STOMP,
	/* A stream of bytes in binary messages, whose boundaries mean nothing. */
	FRAMING_BINARY_STREAM,
};

struct subprotocol {
	const char *names; /* with commas between, the preferred one first */
	const struct protocol *protocol;
	enum websocket_framing framing;
};

/* Ends with a zero row. The first row also serves a client that asks for no subprotocol. */
extern const struct subprotocol websocket_subprotocols[];
