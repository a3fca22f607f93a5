/*
 * Rebuilds the broker from its store: records, then entries, then what depends on entries.
 * Loop thread. It reads no message, so its time depends on how many wait and not on their size.
 */
#pragma once

#include "broker/broker.h"

/* Ends by setting the broker's phase to BROKER_SERVING or BROKER_FAILED. */
void recovery_start(struct broker *broker);
