/*
 * One run of a workload against a STOMP broker. Main thread.
 *
 * Each body starts with the message's number and the time at which it was due to be sent. A run can
 * therefore check that each message came exactly once, and a stall counts against every message
 * that it delayed.
 */
#pragma once

#include <signal.h>

#include "cli/bench/client.h"
#include "cli/bench/tally.h"
#include "cli/bench/workload.h"

struct bench_result {
	uint64_t messages;
	int64_t elapsed_us; /* from the first send until the last acknowledgement was confirmed */
	/* From when a message was due until it was received or, without consumers, confirmed. */
	struct latencies latencies;
};

/* Runs the workload to its end. Fails within a second or so once `*interrupted` is set. */
bool bench_run(const struct workload *workload, const struct bench_target *target,
	       const volatile sig_atomic_t *interrupted, struct bench_result *result,
	       struct status *status);
