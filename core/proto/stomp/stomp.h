/*
 * STOMP 1.0, 1.1 and 1.2, with ActiveMQ's headers. Loop thread.
 */
#pragma once

#include "proto/protocol.h"

/* Its only writes that end in a NUL, but for those of `write_part`, are the ends of frames. */
extern const struct protocol stomp_protocol;
