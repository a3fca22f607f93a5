/*
 * Commits batches, each group of them in one round trip. The store's writer thread.
 *
 * Commits are numbered, and a lease takes only the next number. So when the answer to one is lost,
 * the lease tells whether it happened, and sending it again cannot make it happen twice.
 */
#pragma once

#include "store/postgres/connection.h"

struct committer {
	struct pg_connection connection;
	int marker_fd;
	int64_t unrecorded_bytes; /* the growth of the last commit, which the next adds to the lease
				   */
};

void committer_init(struct committer *committer, struct pg_shared *shared, int marker_fd);

/* Returns once they are durable or refused, or the store has failed. */
void committer_commit(struct committer *committer, struct list *batches);
