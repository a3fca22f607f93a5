/*
 * A conversion of ActiveMQ's configuration as JSON. Any thread. It uses only the files in the
 * request, and never this machine's files or environment.
 */
#pragma once

#include "http/json/input.h"

/* Converts the files in `fields`, an ActiveMqFiles. Returns a Conversion, or NULL after a fault. */
json_t *conversion_json(const struct input *fields);
