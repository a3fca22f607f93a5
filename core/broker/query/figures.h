/*
 * A destination's figures as ActiveMQ counts them, for its statistics plugin and its monitoring.
 * Loop thread. Counts start with the broker, or when the destination came to this node.
 */
#pragma once

#include "base/reader.h"
#include "broker/queue/queue.h"

/* The zero value is that of no destination. */
struct figures {
	uint64_t size;  /* the messages in a queue, acknowledged or not; a topic has none */
	uint64_t bytes; /* of the bodies in its queues or subscriptions */
	uint64_t enqueued;
	uint64_t dequeued;
	uint64_t dispatched;
	uint64_t expired;
	uint64_t in_flight;
	uint64_t consumers; /* and the durable subscriptions that have none */
	uint64_t producers; /* declared ones, and other connections that have sent, as in STOMP */

	/* For averages: the messages that were sent, and those that were acknowledged. */
	uint64_t sent;
	uint64_t sent_bytes;
	uint64_t acknowledged;
	uint64_t stay_sum_ms;
	uint64_t shortest_stay_ms;
	uint64_t longest_stay_ms;

	int64_t oldest_arrival_ms; /* 0 if it is empty */
};

/* Whether ActiveMQ would list it on this node: it is neither a pattern nor the schedules. */
bool figures_cover(const struct destination *destination);

struct figures figures_of(const struct destination *destination);
void figures_add(struct figures *sum, const struct figures *more);

/* The form in which nodes exchange figures. */
void figures_encode(const struct figures *figures, struct buffer *out);
struct figures figures_decode(struct reader *reader);

uint64_t figures_average_bytes(const struct figures *figures);
double figures_average_stay_ms(const struct figures *figures);

/* How much of something is used, and its limit. */
struct space_usage {
	uint64_t used_bytes;
	uint64_t limit_bytes; /* 0 if there is none */
};

struct space_usage figures_memory_of(const struct destination *destination);
struct space_usage figures_memory(const struct broker *broker);
struct space_usage figures_store(const struct broker *broker);
int usage_percent(struct space_usage usage);
