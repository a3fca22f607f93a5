/*
 * MQTT 3.1, 3.1.1 and 5. Loop thread.
 */
#pragma once

#include "proto/protocol.h"

extern const struct protocol mqtt_protocol;
