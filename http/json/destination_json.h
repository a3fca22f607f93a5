/*
 * Writes destinations and subscriptions as JSON, with their diagnosis and charts. Loop thread.
 */
#pragma once

#include <jansson.h>

#include "admin/server/server.h"

/* In the shape Destination or Subscription, depending on the view. */
json_t *destination_json(const struct admin *admin, const struct queue_view *view);

/* In the shape AttentionItem: only the reference and the statistics. */
json_t *destination_stats_json(const struct admin *admin, const struct queue_view *view);

json_t *rates_json(struct rates rates);
json_t *chart_json(const struct chart *chart, int64_t now_ms);

/* Adds the durations to what chart_json() gave. */
void chart_json_add_durations(json_t *history, const struct duration_chart *chart);
