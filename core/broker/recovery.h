/*
 * Loads the broker's state from its store. Loop thread. A node of a cluster first loads only the
 * records that all nodes share, and later each slot that it takes over. A slot is served only once
 * all of its entries are loaded.
 */
#pragma once

#include "broker/broker.h"

/* Starts the first load, which ends in BROKER_SERVING or BROKER_FAILED. */
void recovery_start(struct broker *broker);

/*
 * Loads and serves more slots, and then answers the request. The node must have applied the
 * changelog up to the last change of their previous owner. A failure puts the broker in
 * BROKER_FAILED.
 */
void recovery_load_slots(struct broker *broker, slot_set slots, struct request *request);
