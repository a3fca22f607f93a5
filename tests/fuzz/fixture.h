/* A fresh broker for each fuzz input, with an in-memory disk and a simulated clock. */
#pragma once

#include "broker/broker.h"
#include "sim/disk.h"

struct fixture {
	struct store_port port;
	struct disk *disk;
	struct list batches;
	struct list reads;
	struct log log;
	struct broker *broker;
	int64_t now_ms;
};

void fixture_open(struct fixture *fixture);

/* Advances the clock, and runs until the broker is idle. */
void fixture_run(struct fixture *fixture, int64_t ms);

/* Stops the broker, and checks that its store loads again. Every session must have been freed. */
void fixture_close(struct fixture *fixture);

typedef void fuzz_target(struct slice input);

fuzz_target fuzz_stomp, fuzz_openwire, fuzz_amqp, fuzz_mqtt, fuzz_websocket, fuzz_selector,
	fuzz_stored, fuzz_import, fuzz_request, fuzz_proxy, fuzz_bridge, fuzz_library;
