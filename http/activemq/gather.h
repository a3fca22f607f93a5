/*
 * Gathers a snapshot for a route that every node of a cluster answers. Loop thread.
 */
#pragma once

#include "admin/monitoring/snapshot.h"
#include "http/server/exchange.h"

/*
 * For the route's handler; `name` is as for snapshot_take_part(). In a cluster it replies with this
 * node's partial result, and returns false.
 */
bool gather_here(struct exchange *exchange, struct slice name, struct snapshot *snapshot);

/* For the route's `merge`. */
void gather_partials(const json_t *partials, struct snapshot *snapshot);
