/*
 * What `penstock bench` is asked to do, as read from its NAME=VALUE operands.
 */
#pragma once

#include "base/array.h"
#include "base/status.h"

struct workload {
	int64_t producers;
	int64_t consumers;
	int64_t window; /* confirms that each producer may be waiting for */
	int64_t batch;  /* sends in a transaction; with 1 there is none */
	int64_t size;   /* of a body */
	int64_t rate;   /* of all producers together, a second; 0 is as fast as they can */
	int64_t seconds;
	int64_t count; /* if not 0, this ends the sending, and `seconds` does not */
	bool persistent;
	bool topic;  /* each consumer is a durable subscriber, and gets every message */
	bool verify; /* otherwise consumers take whatever is there, and only count */
	bool tls;

	const char *stomp; /* HOST:PORT of any broker, or NULL for Penstock's own */
	const char *destination;
	ARRAY_OF(const char *) headers; /* for SUBSCRIBE, each NAME:VALUE */
};

struct workload workload_defaults(void);

/* It borrows the text. */
bool workload_read_field(struct workload *workload, const char *text, struct status *status);

/* Refuses fields that do not go together. */
bool workload_check(const struct workload *workload, struct status *status);
