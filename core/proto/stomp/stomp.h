/* The server side of STOMP 1.0, 1.1 and 1.2, with other brokers' extensions. Loop thread. */
#pragma once

#include "proto/idiom.h"
#include "proto/protocol.h"

/* ActiveMQ ends its frames with a line feed after the NUL, and some clients wait for that. */
#define STOMP_FRAME_END "\0\n"

/*
 * A `write` by this protocol ends in STOMP_FRAME_END only at the end of a frame. WebSocket relies
 * on that.
 */
extern const struct protocol stomp_protocol;

extern const struct idiom_table stomp_idioms;

/* The places in that table where something is refused. */
#define STOMP_IN_DESTINATION "Destination"
#define STOMP_IN_OPTIONS "Destination option"
#define STOMP_IN_SEND "SEND"
#define STOMP_IN_SUBSCRIBE "SUBSCRIBE"
#define STOMP_IN_QUEUE_SUBSCRIBE "SUBSCRIBE to a queue"
