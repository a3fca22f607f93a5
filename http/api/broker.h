/*
 * The broker as a whole: its status, history, pause, reload and stop. Loop thread. The nodes and
 * the event stream show the same status, through these functions.
 */
#pragma once

#include <jansson.h>

#include "http/server/exchange.h"

/* This node's status, in the shape Broker, as far as the caller may see it. */
json_t *broker_json(const struct admin_op *op);

/*
 * The cluster's status, from a list of the nodes' broker_json(). A field without a merge rule has
 * this node's value.
 */
json_t *broker_merged_json(const struct exchange *exchange, const json_t *partials);

/* Returns the named node's item in such a list, or NULL. */
const json_t *broker_find_partial(const json_t *partials, const char *node_name);
