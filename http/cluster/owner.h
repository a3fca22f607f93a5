/*
 * Finds the node that must handle a request. Loop thread, and only in a cluster.
 *
 * A node is given as its index, or as -1 while no owner can be reached.
 */
#pragma once

#include "http/server/exchange.h"

/* For a route on the destination in its path. */
extern const struct route_owner destination_owner;

/* For a route that changes what all nodes share, such as users and policies. */
extern const struct route_owner main_slot_owner;

/* For the `find` of any other struct route_owner. */
int owner_of_destination(const struct exchange *exchange, struct queue_ref ref);
int owner_of_slot(const struct exchange *exchange, unsigned slot);
int owner_this_node(const struct exchange *exchange);

/* Returns that node if there is a link to it. Otherwise returns this one, whose handler refuses. */
int owner_if_linked(const struct exchange *exchange, unsigned node_index);

/* The exchange's route must have an `owner`. */
bool owner_is_this_node(const struct exchange *exchange);
