/*
 * STOMP over WebSocket (RFC 6455), so that a web page can be a client. Loop thread.
 * It is a protocol to its connection, and a connection to STOMP.
 */
#pragma once

#include "proto/protocol.h"

extern const struct protocol websocket_protocol;
