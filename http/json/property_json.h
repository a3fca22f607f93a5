/*
 * A message's properties to and from JSON, with their JMS types. Private to http.
 *
 * `properties` has the values, and `property_types` the type of each that JSON would not tell.
 * Bytes, and what Java nests, are in hex. A number that JSON cannot carry safely is a string.
 */
#pragma once

#include "http/json/input.h"

/* With `exact`, nothing is lost; without, values are shown as people would read them. */
void properties_to_json(json_t *message, struct slice properties, bool exact);
void properties_from_json(const struct input *message, struct buffer *properties);

/* Adds the `old` properties with the changes laid over them. A change to null removes one. */
void properties_merge(struct buffer *out, struct slice old, struct slice changes);

/* A string or, if it is not UTF-8, {"base64": ...}. */
json_t *exact_text_json(struct slice text);

/* Reads either. It may borrow from `scratch`. NULL data if it is neither. */
struct slice exact_text_of(const json_t *json, struct buffer *scratch);
