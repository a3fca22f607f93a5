/* The server side of STOMP 1.0, 1.1 and 1.2, with ActiveMQ's extension headers. Loop thread. */
#pragma once

#include "proto/protocol.h"

/* A `write` by this protocol ends in NUL only at the end of a frame. WebSocket relies on that. */
extern const struct protocol stomp_protocol;
