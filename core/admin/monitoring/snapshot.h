/*
 * The figures of the broker, its destinations and their consumers at one moment, as ActiveMQ's
 * monitoring shows them. Loop thread.
 *
 * Each node encodes its own part, which covers what the requester may observe there. Parts are
 * joined end to end, in any order, and then decoded. A snapshot borrows nothing from the broker.
 */
#pragma once

#include "admin/operation/admin_op.h"
#include "broker/query/figures.h"

/* What ActiveMQ shows as the connection id of a durable subscription without a consumer. */
#define NO_CONNECTION_ID "NOTSET"

struct broker_sample {
	struct figures totals;
	struct space_usage memory;
	struct space_usage store;
	uint64_t connections;
	uint64_t opened_connections; /* since the start */
	uint64_t uptime_ms;          /* of the node that has run longest */
	struct slice identity;
};

struct destination_sample {
	struct address address;
	struct figures figures;
	struct space_usage memory;
	bool is_paused; /* for consumers */
	bool takes_dead_letters;
};

/* A consumer of a queue, or a subscription of a topic with however many consumers it has. */
struct consumer_sample {
	struct address address;
	uint64_t session_id; /* with `number`, identifies it; both are 0 if it is not active */
	uint64_t number;
	bool is_durable;
	struct slice client_id;
	struct slice subscription_name; /* empty unless it is durable */
	struct slice connection_id;
	struct slice selector;
	uint64_t prefetch;
	uint64_t pending; /* messages that wait for this consumer alone */
	uint64_t in_flight;
	uint64_t enqueued;
	uint64_t dispatched;
	uint64_t dequeued;
};

/* The zero snapshot is empty. */
struct snapshot {
	struct buffer parts; /* the samples borrow from this */
	struct broker_sample broker;
	ARRAY_OF(struct destination_sample) destinations;
	ARRAY_OF(struct consumer_sample) consumers;
};

/* Adds this node's part. A `name` limits it to the destinations so named, without the broker. */
void snapshot_take_part(const struct admin_op *op, struct slice name, struct buffer *parts);

/* Fills in the samples from `parts`, which must not change afterwards. */
void snapshot_decode(struct snapshot *snapshot);

void snapshot_free(struct snapshot *snapshot);
