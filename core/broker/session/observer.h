/*
 * The session layer's destination_observer. Loop thread. Through it, the creation, change and
 * deletion of a destination reach consumers, parked sends and watchers, so that the queue layer
 * never calls into this one.
 */
#pragma once

#include "broker/queue/queues.h"

extern const struct destination_observer session_observer;
