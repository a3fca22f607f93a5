/*
 * Upkeep of the intake and the database, on a thread of its own: it folds commits, and gives back
 * spare room. Its calls are for the loop, which it wakes after each step.
 */
#pragma once

#include "store/sqlite/log/commit_log.h"

struct checkpointer *checkpointer_start(struct commit_log *log, int wake_fd, struct status *status);
void checkpointer_stop(struct checkpointer *checkpointer);

/* Sets it going if there is anything to do. Call it after each commit and each wake. */
void checkpointer_poll(struct checkpointer *checkpointer, const struct commit_log_state *state);

/* Has it measure the disk again, and give back spare room even though the store is busy. */
void checkpointer_request_shrink(struct checkpointer *checkpointer);
