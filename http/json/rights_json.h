/*
 * A role and its grants as JSON. Any thread.
 */
#pragma once

#include <jansson.h>

#include "http/json/input.h"
#include "message/rights.h"

/* A list of Grant, or null for rights that hold on every destination. */
json_t *grants_json(const struct rights *rights);

/* Sets the fields `role` and `grants`, and returns the same object. */
json_t *rights_add_json(json_t *object, const struct rights *rights);

/* Reads the fields `role` and `grants`. The caller frees the result, even after a fault. */
struct rights rights_read_json(const struct input *fields);
