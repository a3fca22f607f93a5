/*
 * Writes changes to the tables. One thread at a time.
 * This one connection does all writes and all checkpoints: in some versions of SQLite, a checkpoint
 * that races with another connection's write can damage the database.
 */
#pragma once

#include "store/sqlite/commit.h"
#include "store/sqlite/database.h"

/* It borrows the database, whose failure is its own. */
NEVER_NULL struct writer *writer_create(struct database *database);
void writer_free(struct writer *writer);

struct highest_ids {
	uint64_t message;
	uint64_t entry;
};

struct highest_ids writer_begin(struct writer *writer);

/* Claims on a message that is not there are passed over. */
void writer_apply(struct writer *writer, const struct stored_change *change);

/*
 * `commits` is the number of the last that the tables now reflect. After a failure it commits
 * nothing more: the kernel may have dropped the pages, and a second sync could succeed without
 * them.
 */
bool writer_commit(struct writer *writer, uint64_t commits, struct status *status);

/* Gives back some spare room, in a short transaction of its own. */
bool writer_shrink(struct writer *writer, struct status *status);

/* The exception: a commit that found the disk full is known not to have happened. True if it may be
 * tried again. */
bool writer_retreat(struct writer *writer);

struct table_space {
	uint64_t used_bytes;
	uint64_t spare_bytes; /* that the file holds, and could give back */
};

struct table_space writer_measure(struct writer *writer);

/* Has it checkpoint at that size. */
void writer_limit_log(struct writer *writer, uint64_t bytes);
