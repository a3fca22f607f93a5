/*
 * AMQP 1.0, with the mapping of JMS. Loop thread.
 */
#pragma once

#include "proto/protocol.h"

extern const struct protocol amqp_protocol;
