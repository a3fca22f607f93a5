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

/* Where a rollback returns the messages that the transaction had acknowledged. */
enum return_to {
	RETURN_TO_QUEUE,
	RETURN_TO_CLIENT, /* the client knows of the rollback, and keeps what it will redeliver */
};

struct cluster_ops {
	const struct session_ops *session_ops; /* for protocols to call */

	/*
	 * Commits a batch. In a cluster, `done` waits until the other nodes have its shared
	 * records.
	 */
	void (*commit)(struct journal *journal, struct batch *batch);

	/*
	 * Take ownership of an entry for a queue, or for a whole topic, that another node owns; see
	 * partition/outbox.h. NULL for a broker that runs alone.
	 */
	void (*forward)(struct queue *target, struct entry *entry);
	void (*publish)(const struct destination *topic, struct entry *entry, struct slice head);

	/*
	 * The first phase of a two-phase commit; see partition/two_phase_commit.h. NULL for a
	 * broker that runs alone, which only meets distributed transactions that are already
	 * prepared.
	 */
	void (*prepare_participants)(struct transaction *transaction);

	/* Ends a distributed transaction, and rolls back the participants that are not stored. */
	void (*release_participants)(struct transaction *transaction, const char *cause,
				     enum return_to return_to);
};
