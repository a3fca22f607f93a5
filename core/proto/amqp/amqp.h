/* The server side of AMQP 1.0, with the AMQP JMS mapping. Loop thread. */
#pragma once

#include "proto/idiom.h"
#include "proto/protocol.h"

extern const struct protocol amqp_protocol;
extern const struct idiom_table amqp_idioms;
