/*
 * OpenWire, the protocol of ActiveMQ's Java client, up to version 12.
 */
#pragma once

#include "proto/protocol.h"

extern const struct protocol openwire_protocol;
