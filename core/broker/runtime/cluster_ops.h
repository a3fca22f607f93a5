/*
 * All that the broker asks of its cluster. Loop thread.
 * A broker that runs alone has a default table, and needs none of core/cluster.
 */
#pragma once

#include "base/slice.h"

struct batch;
struct cluster;
struct destination;
struct entry;
struct journal;
struct queue;
struct session_ops;
struct transaction;

/* Where the messages of a rollback go. */
enum return_to {
	RETURN_TO_QUEUE,
	RETURN_TO_CLIENT, /* it learns of it, so those that it delivers again stay with it */
};

struct cluster_ops {
	const struct session_ops *session_ops; /* that protocols are to use */

	/* Hands a batch to the store. It is done once the other nodes have heard of it too. */
	void (*commit)(struct journal *journal, struct batch *batch);

	/*
	 * These two take an entry for a queue, or a whole topic, that another node serves; see
	 * partition/outbox.h. A broker that runs alone has no such destination, and leaves them
	 * NULL.
	 */
	void (*forward)(struct queue *target, struct entry *entry);
	void (*publish)(const struct destination *topic, struct entry *entry, struct slice head);

	/*
	 * The first phase of a two-phase commit; see partition/distributed_tx.h. It is NULL for a
	 * broker that runs alone, which meets only distributed transactions that are prepared.
	 */
	void (*prepare_participants)(struct transaction *transaction);

	/* A distributed transaction ends, so the participants that are not stored roll back. */
	void (*release_participants)(struct transaction *transaction, const char *cause,
				     enum return_to return_to);
};
