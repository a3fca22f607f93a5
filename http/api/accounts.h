/*
 * Users and API tokens. Loop thread.
 */
#pragma once

#include <jansson.h>

#include "message/rights.h"

/* A list of Grant, or null for rights that hold on every destination. */
json_t *grants_json(const struct rights *rights);
