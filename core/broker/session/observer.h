/*
 * Applies the creation, change and deletion of destinations to the sessions that use them.
 * Loop thread.
 */
#pragma once

#include "broker/queue/queues.h"

extern const struct destination_observer session_observer;
