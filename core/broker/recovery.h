/*
 * Loads the broker from its store. Loop thread.
 * A node of a cluster first loads only what all nodes share, and later each slot that it gets.
 */
#pragma once

#include "broker/broker.h"

/* The broker's phase changes when it is through. */
void recovery_start(struct broker *broker);

/* It has had all the news of their last owner. If it fails, so has the broker. */
void recovery_load_slots(struct broker *broker, slot_set slots, struct request *request);
