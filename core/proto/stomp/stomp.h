/*
 * STOMP 1.0, 1.1 and 1.2, with ActiveMQ's headers. Loop thread.
 */
#pragma once

#include "proto/protocol.h"

extern const struct protocol stomp_protocol;
