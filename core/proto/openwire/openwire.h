/* The server side of OpenWire, ActiveMQ's native protocol, up to version 12. Loop thread. */
#pragma once

#include "proto/protocol.h"

extern const struct protocol openwire_protocol;
