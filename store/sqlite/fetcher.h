/*
 * Serves reads from a read-only connection. The store's reader thread.
 * Each read is one short transaction, since a long one would keep the log from being reset.
 */
#pragma once

#include "store/sqlite/intake.h"

struct fetcher *fetcher_open(const char *directory, struct intake *intake, struct status *status);
void fetcher_close(struct fetcher *fetcher);

/* A damaged message is left out of the result. Any other damage is a failure. */
bool fetcher_serve(struct fetcher *fetcher, struct store_read *read, struct status *status);
