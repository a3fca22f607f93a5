/*
 * What the routes for MQTT share: topics in both spellings, and pages by name. Loop thread.
 */
#pragma once

#include "admin/mqtt/name_page.h"
#include "http/server/exchange.h"

/* Sets `topic` and `mqtt_topic`. */
void output_set_topic(json_t *object, struct address address);

/* Reads `limit` and `cursor`. The page borrows from `storage`. */
struct name_page input_name_page(const struct input *query, struct buffer *storage);

/* A cursor is a name in hex, so it is safe in a URL, and sorts as the name does. */
json_t *output_name_cursor(struct slice name);

/* Takes the items, and returns them with the finished page's `next` and `total`. */
json_t *output_name_page(json_t *items, const struct name_page *page);
