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
#include "store/sqlite/database.h"

struct intake_options {
	const char *directory;

	/* The disk is full, for that many times in a row before. False gives up. It may be NULL. */
	bool (*make_room)(void *context, unsigned retries);
	void *context;
};

/* Creates or upgrades the store if need be, and folds what a crash has left. */
struct intake *intake_open(const struct intake_options *options, struct status *status);

/* Unless it has failed, it leaves all in the database, and no segment. It may be NULL. */
void intake_close(struct intake *intake);

/* The batches are durable once it returns true. It waits while folding is too far behind. */
bool intake_commit(struct intake *intake, struct list *batches);

/* Afterwards the tables reflect every commit that was made before. */
bool intake_catch_up(struct intake *intake);

/* Catches up, and then lends the connection that writes. */
bool intake_with_tables(struct intake *intake,
			void (*use)(void *context, struct database *database), void *context);

/* The steps of upkeep. Each does nothing if there is nothing to do. */
void intake_seal(struct intake *intake);
void intake_fold(struct intake *intake);
void intake_shrink(struct intake *intake);

/* True as soon as the sealed segment had better be folded; false at that steady time, or a nudge.
 */
bool intake_await_pressure(struct intake *intake, int64_t until_ms);
void intake_nudge(struct intake *intake);

struct intake_state {
	struct store_space space; /* as it will be once all is folded */
	uint64_t spare_bytes;     /* that the database could give back */
	uint64_t changes;         /* since it was opened */
	bool unfolded;
};

/* False, with the status unless that is NULL, once it has failed. */
bool intake_look(struct intake *intake, struct intake_state *state, struct status *status);

/* Has it seal a segment, and SQLite checkpoint, at these sizes. With 0 the latter stays as it is.
 */
void intake_limit(struct intake *intake, uint64_t segment_bytes, uint64_t log_bytes);
