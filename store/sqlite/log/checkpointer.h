/*
 * The checkpointer: a thread that seals and applies the commit log's segments, and shrinks the
 * database. Its functions are for the loop thread, which it wakes after each step. It runs only
 * while there is work, so an idle store does no I/O.
 */
#pragma once

#include "store/sqlite/log/commit_log.h"

struct checkpointer *checkpointer_start(struct commit_log *log, int wake_fd, struct status *status);
void checkpointer_stop(struct checkpointer *checkpointer);

/* Starts the next step if there is work. Call it after each commit and each wake-up. */
void checkpointer_poll(struct checkpointer *checkpointer, const struct commit_log_state *state);

/* Has the thread measure the disk again, and shrink the database even if the store is busy. */
void checkpointer_request_shrink(struct checkpointer *checkpointer);
