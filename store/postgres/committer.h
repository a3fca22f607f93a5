/*
 * Commits batches, each group of them in one round trip. The store's writer thread.
 *
 * Commits are numbered, and a lease accepts only the next number. If the answer to a commit is
 * lost, the lease's row shows whether it happened, and resending it cannot apply it twice.
 */
#pragma once

#include "store/postgres/bulk.h"
#include "store/postgres/connection.h"

struct committer {
	struct pg_connection connection;
	int marker_fd;
	/* The last commit's growth, which the next adds to the lease's row. */
	int64_t unrecorded_bytes;
	/* Known only to a broker that runs alone, since no other then adds rows. */
	struct id_bounds stored;
};

void committer_init(struct committer *committer, struct pg_shared *shared, int marker_fd);

/* Blocks until every batch is durable or refused by a fence, or the store has failed. */
void committer_commit(struct committer *committer, struct list *batches);
