/*
 * Writes changes to the tables. One thread at a time. This one connection makes all writes and all
 * checkpoints: in some versions of SQLite, a checkpoint that races with another connection's write
 * can corrupt the database.
 */
#pragma once

#include "store/sqlite/tables/change.h"
#include "store/sqlite/tables/database.h"

/* The writer borrows the database, and records its failures there. */
NEVER_NULL struct table_writer *table_writer_create(struct database *database);
void table_writer_free(struct table_writer *writer);

struct highest_ids {
	uint64_t message;
	uint64_t entry;
};

/* Begins a transaction. Returns the highest id in `messages` and in `entries`, or 0. */
struct highest_ids table_writer_begin(struct table_writer *writer);

/* A change to the references of a message that is not stored is ignored. */
void table_writer_apply(struct table_writer *writer, const struct stored_change *change);

/*
 * As table_writer_apply() for a CHANGE_PUT_MESSAGE whose body is not read. `read_piece` returns the
 * body's bytes from `offset`, any number of them. If it returns none, the caller must not commit.
 */
void table_writer_put_large_message(struct table_writer *writer, const struct stored_change *change,
				    struct slice (*read_piece)(void *context,
							       const struct stored_change *change,
							       size_t offset),
				    void *context);

/*
 * `commits` is the number of the last commit that the tables reflect. After a failure nothing more
 * is committed: the kernel may have dropped the dirty pages, and a second sync could succeed
 * without them.
 */
bool table_writer_commit(struct table_writer *writer, uint64_t commits, struct status *status);

/* Returns some free pages to the file system, in a short transaction of its own. */
bool table_writer_shrink(struct table_writer *writer, struct status *status);

/*
 * Clears a failure from a full disk, the only kind after which the transaction is known not to have
 * happened. Returns true if the transaction may be retried.
 */
bool table_writer_roll_back(struct table_writer *writer);

struct table_space {
	uint64_t used_bytes;
	uint64_t spare_bytes; /* in free pages, which table_writer_shrink() can return */
};

struct table_space table_writer_measure(struct table_writer *writer);

/* Makes SQLite checkpoint whenever its WAL reaches that size. */
void table_writer_limit_wal(struct table_writer *writer, uint64_t bytes);
