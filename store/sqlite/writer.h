/*
 * Writes batches to the database. The store's writer thread.
 * This one connection does all writes and all checkpoints: in some versions of SQLite, a checkpoint
 * that races with another connection's write can damage the database.
 */
#pragma once

#include "base/list.h"
#include "base/status.h"
#include "sqlite/copy.h"

struct writer *writer_open(const char *directory, const char *path, struct status *status);
void writer_close(struct writer *writer);

/*
 * Commits a list of batches as one transaction. After a failure it commits nothing more: the kernel
 * may have dropped the pages, and a second sync could succeed without them.
 */
bool writer_commit(struct writer *writer, struct list *batches, struct status *status);

/* The exception: a commit that found the disk full is known not to have happened. True if it may be
 * tried again. */
bool writer_retreat(struct writer *writer);

/* Has it checkpoint at that size. */
void writer_limit_log(struct writer *writer, uint64_t bytes);

/* As copy_begin(), but it fails at once if the copy would leave less than that free. */
void writer_begin_copy(struct writer *writer, struct copy *copy, const char *path,
		       uint64_t keep_free_bytes);
