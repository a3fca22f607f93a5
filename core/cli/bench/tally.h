/*
 * The statistics of a run: which messages arrived, and a histogram of their latencies. Main thread.
 * Initialise both structs to zero.
 */
#pragma once

#include "base/buffer.h"

struct arrivals {
	struct buffer bits; /* a bit for each message's number */
	uint64_t count;
};

/* Records an arrival. False if that message has already arrived. */
bool arrivals_note(struct arrivals *arrivals, uint64_t number);

enum {
	LATENCY_STEPS = 64 /* buckets between two powers of two, for an error under 2% */
};

struct latencies {
	uint64_t counts[64 * LATENCY_STEPS];
	uint64_t total;
};

void latencies_note(struct latencies *latencies, uint64_t us);

/* The latency that this share of the messages, from 0 to 1, did not exceed. It is rounded up. */
uint64_t latencies_quantile_us(const struct latencies *latencies, double share);
