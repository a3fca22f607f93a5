/*
 * Writes who did something to a message as JSON. Any thread.
 */
#pragma once

#include <jansson.h>

#include "base/slice.h"

#define ACTOR_FIELDS "user~string client_id~string address~string protocol~string bridge~string"

/* Adds a field for each part that the encoded actor has, and returns the same object. */
json_t *actor_to_json(json_t *object, struct slice encoded);
