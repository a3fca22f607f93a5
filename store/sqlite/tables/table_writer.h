/*
 * Writes changes to the tables. One thread at a time.
 * This one connection does all writes and all checkpoints: in some versions of SQLite, a checkpoint
 * that races with another connection's write can damage the database.
 */
#pragma once

#include "store/sqlite/tables/change.h"
#include "store/sqlite/tables/database.h"

/* It borrows the database, whose failure is its own. */
NEVER_NULL struct table_writer *table_writer_create(struct database *database);
void table_writer_free(struct table_writer *writer);

struct highest_ids {
	uint64_t message;
	uint64_t entry;
};

struct highest_ids table_writer_begin(struct table_writer *writer);

/* Claims on a message that is not there are passed over. */
void table_writer_apply(struct table_writer *writer, const struct stored_change *change);

/*
 * `commits` is the number of the last that the tables now reflect. After a failure it commits
 * nothing more: the kernel may have dropped the pages, and a second sync could succeed without
 * them.
 */
bool table_writer_commit(struct table_writer *writer, uint64_t commits, struct status *status);

/* Gives back some spare room, in a short transaction of its own. */
bool table_writer_shrink(struct table_writer *writer, struct status *status);

/* The exception: a commit that found the disk full is known not to have happened. True if it may be
 * tried again. */
bool table_writer_roll_back(struct table_writer *writer);

struct table_space {
	uint64_t used_bytes;
	uint64_t spare_bytes; /* that the file holds, and could give back */
};

struct table_space table_writer_measure(struct table_writer *writer);

/* Has it checkpoint at that size. */
void table_writer_limit_wal(struct table_writer *writer, uint64_t bytes);
