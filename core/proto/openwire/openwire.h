/* The server side of OpenWire, ActiveMQ's native protocol, up to version 12. Loop thread. */
#pragma once

#include "proto/idiom.h"
#include "proto/protocol.h"

extern const struct protocol openwire_protocol;
extern const struct idiom_table openwire_idioms;
