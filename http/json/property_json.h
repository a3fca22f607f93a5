/*
 * A message's properties to and from JSON, with their JMS types. Any thread.
 *
 * `properties` has the values, and `property_types` the type of each value whose JSON does not
 * imply it. Bytes and nested Java values are in hex. A number that JSON cannot carry safely is a
 * string.
 */
#pragma once

#include "http/json/input.h"

/* With `exact`, nothing is lost; without, values are shown as people would read them. */
void properties_to_json(json_t *message, struct slice properties, bool exact);
void properties_from_json(const struct input *message, struct buffer *properties);

/* Adds the `old` properties with `changes` applied. A change to null removes a property. */
void properties_merge(struct buffer *out, struct slice old, struct slice changes);

/* A string or, if the text is not UTF-8, {"base64": ...}. */
json_t *exact_text_json(struct slice text);

/*
 * Reads what exact_text_json() writes; NULL data for anything else. It may borrow from `scratch`.
 */
struct slice exact_text_of(const json_t *json, struct buffer *scratch);
