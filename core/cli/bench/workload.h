/*
 * The workload of `penstock bench`, as read from its FIELD=VALUE operands. Main thread.
 */
#pragma once

#include "base/array.h"
#include "base/status.h"

struct workload {
	int64_t producers;
	int64_t consumers;
	int64_t window; /* confirms that each producer may be waiting for */
	int64_t batch;  /* sends in each transaction; 1 means no transactions */
	int64_t size;   /* bytes in a body */
	int64_t rate;   /* messages a second from all producers together; 0 is unlimited */
	int64_t seconds;
	int64_t count; /* messages to send; 0 means to send for `seconds` */
	bool persistent;
	bool topic;  /* each consumer is a durable subscriber, and gets every message */
	bool verify; /* check each body; otherwise consumers only count what arrives */
	bool tls;

	const char *stomp; /* HOST:PORT of any STOMP broker, or NULL to ask Penstock */
	const char *destination;
	ARRAY_OF(const char *) headers; /* for SUBSCRIBE, each NAME:VALUE */
};

struct workload workload_defaults(void);

/* Applies one FIELD=VALUE. The workload borrows the text. */
bool workload_read_field(struct workload *workload, const char *text, struct status *status);

/* Refuses fields that do not go together. */
bool workload_check(const struct workload *workload, struct status *status);
