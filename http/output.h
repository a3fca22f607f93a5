/*
 * The API's conventions for writing values as JSON. Private to http.
 */
#pragma once

#include <jansson.h>

#include "admin/views.h"
#include "broker/schema.h"

/* Stray bytes become U+FFFD, since JSON cannot carry them. */
json_t *output_text(struct slice text);
json_t *output_text_or_null(struct slice text);

/* A string, since JavaScript rounds integers above 2^53. Null for 0. */
json_t *output_id(uint64_t id);
json_t *output_count(uint64_t count);

/* RFC 3339 in UTC. Null for 0. */
json_t *output_time(int64_t ms);

json_t *output_place(struct place place);
json_t *output_value(struct value value);

json_t *output_attribute(const struct attribute *attribute, const void *values);

/* Adds a field for each attribute, and returns the object. */
json_t *output_attributes(json_t *object, const struct schema *schema, const void *values);

/* Null while it is running. */
json_t *output_pause(const struct pause *pause);

/* Takes the value. */
void output_set(json_t *object, const char *name, json_t *value);

/* Takes both. `next` is a cursor, or null after the last page. */
json_t *output_page(json_t *items, json_t *next);
