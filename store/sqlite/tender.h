/*
 * Upkeep of the intake and the database, on a thread of its own: it folds commits, and gives back
 * spare room. Its calls are for the loop, which it wakes after each step.
 */
#pragma once

#include "store/sqlite/intake.h"

struct tender *tender_start(struct intake *intake, int wake_fd, struct status *status);
void tender_stop(struct tender *tender);

/* Sets it going if there is anything to do. Call it after each commit and each wake. */
void tender_poll(struct tender *tender, const struct intake_state *state);

/* Has it measure the disk again, and give back spare room even though the store is busy. */
void tender_urge(struct tender *tender);
