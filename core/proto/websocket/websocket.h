/*
 * WebSocket (RFC 6455), so that a web page can be a client. Loop thread. This layer is a `protocol`
 * to the connection below it, and a `transport` to the protocol that it carries.
 */
#pragma once

#include "proto/websocket/subprotocols.h"

extern const struct protocol websocket_protocol;

/* As `websocket_protocol.open`, with another table in place of `websocket_subprotocols`. */
void *websocket_open(struct transport *transport, const struct protocol_options *options,
		     const struct subprotocol *subprotocols);
