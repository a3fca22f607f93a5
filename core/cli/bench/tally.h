/*
 * What a run keeps count of: which messages came, and how long they took. Each starts as zero.
 */
#pragma once

#include "base/buffer.h"

struct arrivals {
	struct buffer bits; /* one for each message's number */
	uint64_t count;
};

/* False if it had come before. */
bool arrivals_note(struct arrivals *arrivals, uint64_t number);

enum {
	LATENCY_STEPS = 64 /* between one power of two and the next, so each is true to 2% */
};

struct latencies {
	uint64_t counts[64 * LATENCY_STEPS];
	uint64_t total;
};

void latencies_note(struct latencies *latencies, uint64_t us);

/* The time that this share of them, from 0 to 1, did not pass. It is never understated. */
uint64_t latencies_quantile_us(const struct latencies *latencies, double share);
