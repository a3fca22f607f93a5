/*
 * Serves reads. The store's reader thread.
 */
#pragma once

#include "store/postgres/station.h"

struct tether reads_tether(struct station *station);

/* Returns once it is served, or the store has failed. A damaged message is only left out. */
void reads_serve(struct tether *tether, struct store_read *read);
