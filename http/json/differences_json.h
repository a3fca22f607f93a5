/*
 * The differences between a definitions document and the broker, as a list of the shape Difference.
 * Loop thread.
 */
#pragma once

#include <jansson.h>
#include <stdbool.h>

/*
 * The `changes` between two objects of attributes, both of which it takes. An attribute that is not
 * set has no `before` or `after`, since null is a value.
 */
json_t *differences_changes_json(json_t *before, json_t *after);

/* The `digest` of a dry run. */
json_t *differences_digest_json(json_t *differences);

/* An object that has the `changes` of each queue under its name. */
json_t *differences_by_queue(const json_t *differences);

/* Whether each difference has exactly the changes that `by_queue` has under its name. */
bool differences_are_among(const json_t *differences, const json_t *by_queue);
