/*
 * How commits reach the database: each is appended to a file and synced, and later folded into the
 * tables with many others. So a confirm waits for one write, and never for a checkpoint.
 *
 * Two segments take turns. One is `active`, and takes commits. The other is empty, or `sealed` and
 * waiting to be folded. One thread commits, and any may call the rest.
 *
 * The first failure sticks. Every later call fails with it, and the next open recovers.
 */
#pragma once

#include "broker/ports/store_port.h"
#include "store/sqlite/tables/database.h"

struct commit_log_options {
	const char *directory;

	/* The disk is full, for that many times in a row before. False gives up. It may be NULL. */
	bool (*make_room)(void *context, unsigned retries);
	void *context;
};

/* Creates or upgrades the store if need be, and folds what a crash has left. */
struct commit_log *commit_log_open(const struct commit_log_options *options, struct status *status);

/* Unless it has failed, it leaves all in the database, and no segment. It may be NULL. */
void commit_log_close(struct commit_log *log);

/* The batches are durable once it returns true. It waits while folding is too far behind. */
bool commit_log_append(struct commit_log *log, struct list *batches);

/* Afterwards the tables reflect every commit that was made before. */
bool commit_log_apply_all(struct commit_log *log);

/* Catches up, and then lends the connection that writes. */
bool commit_log_with_tables(struct commit_log *log,
			    void (*use)(void *context, struct database *database), void *context);

/* The steps of upkeep. Each does nothing if there is nothing to do. */
void commit_log_seal(struct commit_log *log);
void commit_log_apply_sealed(struct commit_log *log);
void commit_log_shrink(struct commit_log *log);

/* True as soon as the sealed segment had better be folded; false at that steady time, or a nudge.
 */
bool commit_log_await_apply_due(struct commit_log *log, int64_t until_ms);
void commit_log_interrupt_wait(struct commit_log *log);

struct commit_log_state {
	struct store_space space; /* as it will be once all is folded */
	uint64_t spare_bytes;     /* that the database could give back */
	uint64_t changes;         /* since it was opened */
	bool has_unapplied;
};

/* False, with the status unless that is NULL, once it has failed. */
bool commit_log_get_state(struct commit_log *log, struct commit_log_state *state,
			  struct status *status);

/* Has it seal a segment, and SQLite checkpoint, at these sizes. With 0 the latter stays as it is.
 */
void commit_log_set_limits(struct commit_log *log, uint64_t segment_bytes, uint64_t wal_bytes);
