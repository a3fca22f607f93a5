/*
 * STOMP over WebSocket (RFC 6455), so that a web page can be a client. Loop thread. This layer is a
 * `protocol` to the connection below it, and a `transport` to STOMP above it.
 */
#pragma once

#include "proto/protocol.h"

extern const struct protocol websocket_protocol;
