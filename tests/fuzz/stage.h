/*
 * A fresh broker for each input, on a disk in memory, with a clock that the harness moves.
 */
#pragma once

#include "broker/broker.h"
#include "sim/disk.h"

struct stage {
	struct store_port port;
	struct disk *disk;
	struct list batches;
	struct list reads;
	struct log log;
	struct broker *broker;
	int64_t now_ms;
};

void stage_open(struct stage *stage);

/* Moves the clock, and runs until the broker is idle. */
void stage_run(struct stage *stage, int64_t ms);

/* Every session must have been freed. What was stored then has to load again. */
void stage_close(struct stage *stage);

typedef void fuzz_target(struct slice input);

fuzz_target fuzz_stomp, fuzz_openwire, fuzz_amqp, fuzz_websocket, fuzz_selector, fuzz_stored,
	fuzz_import, fuzz_request, fuzz_bridge, fuzz_library;
