/*
 * Destinations and subscriptions as JSON, with their diagnosis and their charts. Private to http.
 */
#pragma once

#include <jansson.h>

#include "admin/server/server.h"

json_t *destination_json(const struct admin *admin, const struct queue_view *view);

/* Only its place and its figures. */
json_t *destination_stats_json(const struct admin *admin, const struct queue_view *view);

json_t *rates_json(struct rates rates);
json_t *chart_json(const struct chart *chart, int64_t now_ms);
