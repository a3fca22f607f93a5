/* The server side of AMQP 1.0, with the AMQP JMS mapping. Loop thread. */
#pragma once

#include "proto/protocol.h"

extern const struct protocol amqp_protocol;
