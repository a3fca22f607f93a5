/*
 * The commit log: an append-only log in front of the SQLite tables. A commit is appended and
 * synced, and later applied to the tables together with many others. So a confirm waits for one
 * write, and never for a checkpoint.
 *
 * Two segments alternate. The active one takes commits; the other is either empty, or sealed and
 * waiting to be applied. Only one thread may append; any thread may make the other calls.
 *
 * The first failure sticks: every later call fails with it, and the next open recovers.
 */
#pragma once

#include "broker/ports/store_port.h"
#include "store/sqlite/tables/database.h"

struct commit_log_options {
	const char *directory;

	/*
	 * Called when the disk is full, with the number of retries so far. Returns true to try
	 * again. May be NULL.
	 */
	bool (*make_room)(void *context, unsigned retries);
	void *context;
};

/* Creates or upgrades the database if need be, and replays the log. NULL on failure. */
struct commit_log *commit_log_open(const struct commit_log_options *options, struct status *status);

/* Applies every commit and deletes the segments, unless the log has failed. Accepts NULL. */
void commit_log_close(struct commit_log *log);

/* The batches are durable when this returns true. It blocks while applying is too far behind. */
bool commit_log_append(struct commit_log *log, struct list *batches);

/* When this returns true, the tables reflect every commit made before the call. */
bool commit_log_apply_all(struct commit_log *log);

/* Applies every commit, and calls `use` with exclusive use of the connection that writes. */
bool commit_log_with_tables(struct commit_log *log,
			    void (*use)(void *context, struct database *database), void *context);

/*
 * The checkpointer's steps. Sealing needs the other segment to be empty, applying needs a sealed
 * one, and otherwise they do nothing. Shrinking returns some free pages to the file system.
 */
void commit_log_seal(struct commit_log *log);
void commit_log_apply_sealed(struct commit_log *log);
void commit_log_shrink(struct commit_log *log);

/*
 * Returns true as soon as the sealed segment should be applied without more delay. Returns false at
 * the steady time `until_ms`, or when the wait is interrupted.
 */
bool commit_log_await_apply_due(struct commit_log *log, int64_t until_ms);
void commit_log_interrupt_wait(struct commit_log *log);

struct commit_log_state {
	struct store_space space; /* estimated for when every commit has been applied */
	uint64_t changes;         /* appended since the log was opened */
	bool has_unapplied;
};

/* Fills in `state`. Returns false once the log has failed; `status` may be NULL. */
bool commit_log_get_state(struct commit_log *log, struct commit_log_state *state,
			  struct status *status);

/*
 * Sets the sizes at which a segment is sealed and the WAL is checkpointed. A `wal_bytes` of 0
 * leaves that limit unchanged.
 */
void commit_log_set_limits(struct commit_log *log, uint64_t segment_bytes, uint64_t wal_bytes);
