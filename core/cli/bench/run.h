/*
 * One run of a workload against a STOMP broker, on one thread.
 *
 * Each body starts with its number and the time at which it was due to be sent. So a run can tell
 * that each message came exactly once, and a stall counts against every message that it delayed.
 */
#pragma once

#include <signal.h>

#include "cli/bench/client.h"
#include "cli/bench/tally.h"
#include "cli/bench/workload.h"

struct bench_result {
	uint64_t messages;
	int64_t elapsed_us; /* from the first send until the last acknowledgement was confirmed */
	struct latencies latencies; /* until it was received, or with no consumer confirmed */
};

/* It fails soon after `*interrupted` is set. */
bool bench_run(const struct workload *workload, const struct bench_target *target,
	       const volatile sig_atomic_t *interrupted, struct bench_result *result,
	       struct status *status);
